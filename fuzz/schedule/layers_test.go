//go:build schedule

package schedule

import (
	"fmt"
	"testing"
	"testing/cryptotest"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

// A layersRace is a request from each of two users, for the last unit of a layer that
// they share. Layers are not linearizable, so it checks the balances that they leave.
type layersRace struct {
	name        string
	own, shared engine.Limit
	users       [2]uint64
	// known has a request from each user come first, so that one swap pays each layer.
	known       bool
	preemptions int
}

func (race layersRace) program(t *testing.T) Program {
	return func() ([]func(), func() error) {
		cryptotest.SetGlobalRandom(t, 1)
		clock := new(steppedClock)
		own := must(engine.New(engine.Config[uint64]{Name: "own", Limit: race.own, Clock: clock}))
		shared := must(engine.New(engine.Config[uint64]{Name: "shared", Limit: race.shared, Clock: clock}))
		layers := must(engine.NewLayers(
			engine.By(own, func(user uint64) uint64 { return user }),
			engine.By(shared, func(uint64) uint64 { return 0 }),
		))
		granted, total := map[uint64]int64{}, int64(0)
		note := func(user uint64, allowed bool) {
			if allowed {
				granted[user]++
				total++
			}
		}
		allow := func() { note(race.users[0], layers.Allow(race.users[0])) }
		acquire := func() { note(race.users[1], must(layers.Acquire(t.Context(), race.users[1], 1)).Allowed) }
		if race.known {
			allow()
			acquire()
			clock.elapsed.Add(1) // a log then needs a history
		}
		return []func(){allow, acquire}, func() error {
			if room := shared.Peek(0, 0).Remaining; total != race.shared.Burst() || room != 0 {
				return fmt.Errorf("%d were admitted of %d, and the shared layer has room for %d", total, race.shared.Burst(), room)
			}
			for _, user := range race.users {
				if charged := race.own.Burst() - own.Peek(user, 0).Remaining; charged != granted[user] {
					return fmt.Errorf("user %d was charged %d, and granted %d", user, charged, granted[user])
				}
			}
			return nil
		}
	}
}

func must[T engine.Ticket | *engine.Limiter[uint64] | *engine.Layers[uint64]](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestLayers(t *testing.T) {
	races := []layersRace{
		{name: "new keys", own: bucketOf(2), shared: windowOf(1), users: [2]uint64{0, 1}, preemptions: 2},
		{name: "one user's last unit in both layers", own: windowOf(3), shared: bucketOf(3), known: true},
	}
	for _, limitOf := range families {
		name := model.Algorithm(limitOf(1))
		races = append(races,
			layersRace{name: name + ": two users", own: limitOf(4), shared: limitOf(3), users: [2]uint64{0, 1}, known: true, preemptions: 2},
			layersRace{name: name + ": one user twice", own: limitOf(4), shared: limitOf(3), known: true, preemptions: 2},
		)
	}
	for _, race := range races {
		t.Run(race.name, func(t *testing.T) { explore(t, race.preemptions, fewRotations, race.program) })
	}
	exploreControl(t, []controlRace{
		{
			name:    "a time older than the state denies nothing",
			limit:   bucketOf(2),
			before:  allow(0),
			threads: [][]call{{layering}, {advancing(idle), taking(1)}},
			rooms:   []int64{0, 1},
		},
		{
			name:    "a check that meets another caller's append",
			limit:   shortLog,
			before:  inOrder(spend(1, 1), advance(1)),
			threads: [][]call{{layering}, {allowing, advancing(2), allowing}},
			rooms:   []int64{0},
		},
	}...)
}
