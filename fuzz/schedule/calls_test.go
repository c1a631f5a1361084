//go:build schedule

package schedule

import (
	"context"
	"fmt"
	"time"

	"github.com/weir/weir/engine"
)

// A call is one step of a [controlRace]. None sleeps, as the scheduler could not wake it.
type call struct {
	name string
	do   func(*controlRig) answer
}

// An answer is all that a call tells.
type answer struct {
	engine.Decision
	done     bool        // what a call that decides nothing returned
	forecast [idle]int64 // the key's room at each tick to come
}

func (a answer) stricterThan(other answer) bool {
	for tick, room := range a.forecast {
		if room > other.forecast[tick] {
			return false
		}
	}
	return a.Allowed == other.Allowed && a.Remaining <= other.Remaining && (other.done || !a.done)
}

func verdict(allowed bool) answer {
	if allowed {
		return answer{Decision: engine.Decision{Allowed: true}}
	}
	return answer{Decision: engine.Decision{Reason: engine.OverLimit}}
}

func (rig *controlRig) unlogged() *engine.Limiter[uint64] { return rig.Limiter.Limiter }

// asLayers leads to the limiter by the path of layers, which is not that of Take.
func (rig *controlRig) asLayers() *engine.Layers[uint64] {
	return must(engine.NewLayers(engine.By(rig.unlogged(), func(key uint64) uint64 { return key })))
}

// doing makes a call of an action, which tells nothing.
func doing(name string, act limiterAction) call {
	return call{name, func(rig *controlRig) answer {
		act(rig.limiterRig)
		return answer{}
	}}
}

var (
	allowing = call{"Allow", func(rig *controlRig) answer { return verdict(rig.unlogged().Allow(0)) }}
	batching = call{"AllowBatch", func(rig *controlRig) answer {
		var out [1]bool
		rig.unlogged().AllowBatch([]uint64{0}, out[:])
		return verdict(out[0])
	}}
	layering  = call{"Layers.Allow", func(rig *controlRig) answer { return verdict(rig.asLayers().Allow(0)) }}
	resetting = call{"Reset", func(rig *controlRig) answer { return answer{done: rig.Reset(0)} }}
	sweeping  = doing("sweep", fireTimers)

	// forecasting ends every race. It shows a charge that is in the wrong slot.
	forecasting = call{"forecast", func(rig *controlRig) (a answer) {
		if rig.selectedLimit.Load() != nil { // a call that read the limit before may have moved the key back
			rig.Reserve(0, 0)
		}
		a.Decision = rig.Peek(0, 0)
		for tick := range a.forecast {
			advance(1)(rig.limiterRig)
			a.forecast[tick] = rig.Peek(0, 0).Remaining
		}
		return a
	}}
)

func advancing(ticks time.Duration) call { return doing("advance", advance(ticks)) }

func inserting(key uint64) call {
	return call{"Allow of another key", func(rig *controlRig) answer { return verdict(rig.unlogged().Allow(key)) }}
}

func taking(cost int64) call {
	return call{fmt.Sprint("Take ", cost), func(rig *controlRig) answer { return answer{Decision: rig.unlogged().Take(0, cost)} }}
}

func peeking(cost int64) call {
	return call{fmt.Sprint("Peek ", cost), func(rig *controlRig) answer { return answer{Decision: rig.Peek(0, cost)} }}
}

func reserving(ticket int, cost int64) call {
	return call{fmt.Sprint("Reserve ", cost), func(rig *controlRig) answer {
		rig.tickets[ticket] = rig.Reserve(0, cost)
		return answer{Decision: rig.tickets[ticket].Decision}
	}}
}

func acquiringByLayers(ticket int, cost int64) call {
	return call{fmt.Sprint("Layers.Acquire ", cost), func(rig *controlRig) answer {
		rig.tickets[ticket] = must(rig.asLayers().Acquire(context.Background(), 0, cost))
		return answer{Decision: rig.tickets[ticket].Decision}
	}}
}

func settling(ticket int, cost int64) call {
	return call{fmt.Sprint("Settle ", cost), func(rig *controlRig) answer { return answer{done: rig.tickets[ticket].Settle(cost) == nil} }}
}

func cancelling(ticket int) call {
	return call{"Cancel", func(rig *controlRig) answer { return answer{done: rig.tickets[ticket].Cancel()} }}
}

// changing holds a real mutex, so only one thread of a race may do it.
func changing(limit engine.Limit) call {
	return call{fmt.Sprint("SetLimit ", limit), func(rig *controlRig) answer {
		if err := rig.SetLimit(limit); err != nil {
			panic(err)
		}
		return answer{}
	}}
}
