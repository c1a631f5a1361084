package engine

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/weir/weir/engine/internal/frame"
	"github.com/weir/weir/engine/internal/ledger"
)

// docs/snapshots.md has the format, which every later release must read.
const (
	snapshotMagic   = "weir snapshot\n"
	snapshotVersion = 2

	headFrame     = 'H'
	planFrame     = 'P' // in version 1, in place of limitFrame
	limitFrame    = 'L'
	keysFrame     = 'K'
	accountsFrame = 'A'
	sketchFrame   = 'S'
	endFrame      = 'E'

	sketchFrameBytes = 64 << 10
)

// Snapshot writes every key's usage, for [Restore]. It needs [Config.Snapshots]. Decisions go
// on meanwhile, and each key is saved as it stood at some moment during the call.
//
// A snapshot has no key's text, but it has the secret of their fingerprints. Keep it private.
func (l *Limiter[K]) Snapshot(w io.Writer) error {
	secret, keyType, ok := l.hasher.Secret()
	if !ok {
		return errors.New("engine: Snapshot: Config.Snapshots is not set, so another process could not find the keys")
	}
	c := l.core
	s := saver{Writer: frame.NewWriter(w), core: c, began: c.clock.Exact(), limitNumbers: map[savedRule]uint64{}}
	s.date = c.wall.Date(s.began)

	_, err := w.Write(append([]byte(snapshotMagic), snapshotVersion))
	if err == nil {
		s.Begin(headFrame)
		s.Text(c.name)
		s.Text(keyType)
		for _, word := range secret {
			s.Word(word)
		}
		s.Int(s.date.Unix())
		s.Uint(uint64(s.date.Nanosecond()))
		s.Uint(uint64(c.computeHistoryQuota()))
		err = s.saveUsage()
	}
	if err != nil {
		return fmt.Errorf("engine: Snapshot: %w", err)
	}
	return nil
}

// A saver holds core.changing but while it writes, so that a slow writer holds up no change.
type saver struct {
	*frame.Writer
	core  *core
	began int64
	date  time.Time // of began
	// limitNumbers has the number of each limit frame so far, and planNames the name of each named plan.
	limitNumbers map[savedRule]uint64
	planNames    map[*plan]string
	// keys and accounts are those of one part.
	keys     []savedKey
	accounts []savedAccount
}

// A savedRule is a rule that keys are under, or that they have left.
type savedRule struct {
	rule     *rule
	isFormer bool
}

// A savedKey is a key under the default rule whose usage is all that it has.
type savedKey struct {
	fingerprint uint64
	usage       ledger.Usage
}

// A savedAccount is any other key. It has the number of each ledger's limit.
type savedAccount struct {
	fingerprint  uint64
	ledgers      []ledger.Saved
	limitNumbers []uint64
}

// addFrameTime adds a frame's time after the snapshot's date. It includes a forward correction of the
// wall clock during the snapshot, or usage in the window that it began would be dated in an expired one.
func (s *saver) addFrameTime(now int64) {
	s.Uint(uint64(max(now-s.began, int64(s.core.wall.Date(now).Sub(s.date)))))
}

// send writes the frames that have ended.
func (s *saver) send() error {
	s.core.changing.Unlock()
	defer s.core.changing.Lock()
	return s.Flush()
}

// saveUsage saves the sketches first. A key that moves from them to the table stays in them too.
func (s *saver) saveUsage() error {
	defer s.core.lockForChange()()
	s.planNames = map[*plan]string{}
	for name, p := range *s.core.named.Load() {
		s.planNames[p] = name
	}
	s.End()
	if err := errors.Join(s.send(), s.saveSketches()); err != nil {
		return err
	}
	for part := range s.core.table.Parts {
		if s.addPart(part) {
			if err := s.send(); err != nil {
				return err
			}
		}
	}
	s.Begin(endFrame)
	s.End()
	return s.send()
}

// limitNumber returns the number of a rule's limit frame, which it adds if there is none yet.
func (s *saver) limitNumber(r *rule, isFormer bool) uint64 {
	number, known := s.limitNumbers[savedRule{r, isFormer}]
	if known {
		return number
	}
	kind, name, isNamed := r.kind, "", false
	if name, isNamed = s.planNames[r.plan]; isFormer || kind == namedPlan && !isNamed {
		kind, name = anonymousPlan, ""
	}
	s.Begin(limitFrame)
	s.Text(r.String())
	s.Uint(r.savedUnit())
	s.Uint(uint64(r.maxCount))
	s.Uint(uint64(kind))
	s.Text(name)
	s.End()
	number = uint64(len(s.limitNumbers))
	s.limitNumbers[savedRule{r, isFormer}] = number
	return number
}

// savedUnit is a bucket's ticks in a token, or for how many slots a charge counts.
func (r *rule) savedUnit() uint64 { return r.enforced.PerToken + uint64(r.enforced.Span) }
