// Package replay puts a log through the real limiter, on the log's own clock, and finds limits
// that fit it.
package replay

import (
	"io"
	"runtime"
	"time"

	"github.com/weir/weir/cmd/weir/internal/trace"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/rules"
)

// noCap is more than any table needs. A cap would add denials that are not the limit's.
const noCap = 1 << 60

const maxLanes = 4

// A logClock stands at the time of the request that is being decided. It runs no timers: a sweep
// visits the whole table, and in a sparse log one would fall due at every request.
type logClock struct {
	unixNano int64
	_        [120]byte // each lane writes its own
}

func (c *logClock) Now() time.Time { return time.Unix(0, c.unixNano) }

func (*logClock) AfterFunc(time.Duration, func()) func() bool { return func() bool { return true } }

// A Policy is a limit or a rule file, with no usage yet. It can decide one log.
type Policy struct {
	// Name is the limit's text, or the file's name.
	Name string
	// Limits are those of every rule.
	Limits []engine.Limit
	// Rules is nil for a limit.
	Rules *rules.Set

	// lanes each decide for some of the keys. Rules share limits among keys, and so have one.
	lanes []lane
}

// A lane decides requests in time order.
type lane func(*trace.Trace, trace.Request) engine.Decision

// OfLimit returns the policy that holds every key to one limit.
func OfLimit(limit engine.Limit) (*Policy, error) {
	p := &Policy{Name: limit.String(), Limits: []engine.Limit{limit}}
	for range min(runtime.GOMAXPROCS(0), maxLanes) {
		clock := new(logClock)
		limiter, err := engine.New(engine.Config[trace.KeyID]{Limit: limit, Clock: clock, MaxBytes: noCap})
		if err != nil {
			return nil, err
		}
		p.lanes = append(p.lanes, func(log *trace.Trace, r trace.Request) engine.Decision {
			clock.unixNano = r.UnixNano
			return limiter.Take(log.Key(r), log.Cost(r))
		})
	}
	return p, nil
}

// OfRules returns a policy for a log that is read with its Rules.
func OfRules(name string, file io.Reader, clients *httplimit.Clients) (*Policy, error) {
	clock := new(logClock)
	set, err := rules.New(file, rules.Options{Clients: clients, Clock: clock, MaxBytes: noCap})
	if err != nil {
		return nil, err
	}
	p := &Policy{Name: name, Rules: set, lanes: []lane{func(log *trace.Trace, r trace.Request) engine.Decision {
		clock.unixNano = r.UnixNano
		return set.Take(log.Matches(r), log.Cost(r))
	}}}
	for _, rule := range set.Rules() {
		p.Limits = append(p.Limits, rule.Limiter.Limit())
	}
	return p, nil
}
