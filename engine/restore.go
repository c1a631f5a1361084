package engine

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/weir/weir/engine/internal/fingerprint"
	"github.com/weir/weir/engine/internal/frame"
)

// Restore is [New], with the usage in a snapshot. It sets [Config.Snapshots], and ignores
// [Config.InitialUsage]. The time since the snapshot counts as having passed. A key whose
// limit has changed is converted as [Limiter.SetLimit] does.
//
// A snapshot that is damaged, or is of another name or key type, gives [ErrBadSnapshot] and no
// limiter. Restore reads nothing past a snapshot's end, so one stream can hold several.
func Restore[K comparable](cfg Config[K], r io.Reader) (*Limiter[K], error) {
	cfg.Snapshots, cfg.InitialUsage = true, 0
	l, err := build(cfg)
	if err != nil {
		return nil, fmt.Errorf("engine: %w", err)
	}
	if err := l.restore(r); err != nil {
		l.core.release()
		if _, damaged := errors.AsType[frame.Damage](err); damaged {
			return nil, fmt.Errorf("%w: %w", ErrBadSnapshot, err)
		}
		return nil, fmt.Errorf("engine: Restore: %w", err)
	}
	l.core.defaultRule().armSweep()
	l.start(cfg)
	return l, nil
}

func (l *Limiter[K]) restore(r io.Reader) error {
	version, err := readMagic(r)
	if err != nil {
		return err
	}
	in := &loader{Reader: frame.NewReader(r), core: l.core, version: version}
	kind, err := in.Next()
	if err != nil {
		return err
	}
	in.Require(kind == headFrame)
	name, keyType, secret := in.Text(), in.Text(), fingerprint.Secret{in.Word(), in.Word(), in.Word()}
	in.date = time.Unix(in.Int(), int64(in.Uint()))
	if in.historyBytes = l.core.memory.budget.tableBytes / restoredHistoryShare; version > 1 {
		in.historyBytes = int64(min(in.Uint(), uint64(in.historyBytes)))
	}
	switch _, ownType, _ := l.hasher.Secret(); {
	case in.Err() != nil:
		return in.Err()
	case name != l.core.name:
		return frame.Damage(fmt.Sprintf("it is of the limiter named %.80q, and Config.Name is %q", name, l.core.name))
	case keyType != ownType:
		return frame.Damage(fmt.Sprintf("its keys are %.80q, and this limiter's are %.80q", keyType, ownType))
	}
	if err := l.hasher.MakeLasting(secret); err != nil {
		return err
	}
	return in.loadFrames()
}

func readMagic(r io.Reader) (version byte, err error) {
	start := make([]byte, len(snapshotMagic)+1)
	n, err := io.ReadFull(r, start)
	switch version, text := start[len(snapshotMagic)], min(n, len(snapshotMagic)); {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		return 0, err
	case n == 0:
		return 0, frame.Damage("it is empty")
	case string(start[:text]) != snapshotMagic[:text]:
		return 0, frame.Damage("it does not begin as a snapshot does")
	case err != nil:
		return 0, frame.CutShort
	case version < 1 || version > snapshotVersion:
		return 0, frame.Damage(fmt.Sprintf("its format is version %d, and this release reads 1 to %d: upgrade weir", version, snapshotVersion))
	}
	return start[len(snapshotMagic)], nil
}
