package fuzz

import (
	"bytes"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

// Whatever holds a limiter below its limit, and however often it is restarted, no key gets
// more than the whole limit, and each passes after its RetryAfter.
func FuzzSteering(f *testing.F) {
	fuzzScenarios(f, 5, func(t *testing.T, sc scenario, s *script) {
		o := newOperator(t, sc, s)
		for s.more() {
			switch s.below(16) {
			case 0, 1:
				o.throttle(oneOf(s, 1, 1, 0.9, 0.5, 0.1, 1e-3))
			case 2:
				o.restart(oneOf(s, 0, time.Duration(s.magnitude(34)), min(o.limit.Period(), year)>>s.below(6)))
			default:
				o.play(s)
			}
		}
	}, families...)
}

// An operator is a meddler who also throttles and restarts the limiter.
type operator struct {
	*meddler
	cfg   engine.Config[int64]
	share float64
}

func newOperator(t *testing.T, sc scenario, s *script) *operator {
	cfg := engine.Config[int64]{
		Snapshots:    true,
		ShedAbove:    oneOf(s, 0, 0, 0.1, 0.8),
		InitialUsage: oneOf(s, 0, 0, 0.5, 1),
		WarmUp:       oneOf(s, 0, 0, time.Second, min(sc.limit.Period(), year)),
	}
	t.Logf("ShedAbove %v, InitialUsage %v, WarmUp %v", cfg.ShedAbove, cfg.InitialUsage, cfg.WarmUp)
	o := &operator{meddler: newMeddler(t, sc, cfg, s), cfg: cfg}
	o.share, o.moved = o.limiter.Stats().Throttle, o.followShare
	o.calm = false
	return o
}

func (o *operator) throttle(share float64) {
	o.t.Logf("at %d, Throttle(%v)", o.now, share)
	o.check(o.limiter.Throttle(share))
	o.followShare()
}

// followShare excuses the times that a bucket gave out at a lower speed. They stay as they
// are, as they do through a change of limit.
func (o *operator) followShare() {
	share := o.limiter.Stats().Throttle
	if share > o.share && isBucket(o.limit) {
		o.dropBookings()
	}
	o.share = share
}

func (o *operator) dropBookings() {
	o.check(o.audit.countBookings(o.now))
	for _, g := range o.audit.bookings {
		g.state = void
	}
	clear(o.audit.free)
}

// restart leaves tickets and reservations behind, with the process that held them.
func (o *operator) restart(downtime time.Duration) {
	o.t.Logf("at %d, a restart that takes %d", o.now, downtime)
	var snapshot bytes.Buffer
	o.check(o.limiter.Snapshot(&snapshot))
	o.check(o.limiter.Close())
	o.dropBookings()
	o.advance(downtime)

	var err error
	o.cfg.Limit, o.cfg.Clock, o.tickets = o.limit, o.clock, nil
	o.cold = false
	o.limiter, err = engine.Restore(o.cfg, &snapshot)
	o.check(err)
	o.share = o.limiter.Stats().Throttle
	for key := range int64(meddledKeys) {
		o.take(key, 0)
	}
}
