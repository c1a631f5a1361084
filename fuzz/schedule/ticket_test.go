//go:build schedule

package schedule

import (
	"testing"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/fuzz/model"
)

// ticketRaces are those of every algorithm. A bucket of 4 gains half a unit in a tick.
func ticketRaces(limit engine.Limit, shard []uint64) []controlRace {
	twoTickets := []call{reserving(0, 2), advancing(1), reserving(1, 1)}
	return []controlRace{
		{
			name:    "a refund against a charge",
			holding: twoTickets,
			threads: [][]call{{settling(0, 1)}, {allowing, taking(1)}},
			rooms:   []int64{0, 1},
		},
		{
			name:    "two refunds",
			holding: twoTickets,
			threads: [][]call{{settling(0, 1)}, {cancelling(1)}},
			rooms:   []int64{3},
		},
		{
			name:    "a refund against growth",
			before:  allowEach(shard[1:growsAfter]),
			holding: twoTickets,
			threads: [][]call{{settling(0, 1)}, {inserting(shard[growsAfter])}},
			rooms:   []int64{2},
		},
		{
			name:    "one ticket settled and cancelled",
			holding: []call{taking(1), reserving(0, 2)},
			threads: [][]call{{settling(0, 1)}, {cancelling(0)}},
			rooms:   []int64{2, 3},
		},
		{
			name:    "a Reset against a charge",
			holding: twoTickets,
			threads: [][]call{{resetting}, {allowing}},
			rooms:   []int64{3, 4},
		},
		{
			name:    "two Reserves",
			holding: twoTickets,
			threads: [][]call{{reserving(0, 2)}, {reserving(1, 1)}},
			rooms:   []int64{0},
		},
		{
			name:    "a booking is taken back as another is made",
			holding: []call{taking(3), advancing(1), taking(1), reserving(0, 2)},
			threads: [][]call{{cancelling(0)}, {reserving(1, 1)}},
			rooms:   []int64{0},
		},
		{
			name:    "a refund against a booking",
			holding: twoTickets,
			threads: [][]call{{settling(0, 1)}, {reserving(1, 3)}},
			rooms:   []int64{0},
		},
		{
			name:    "two debtors",
			holding: twoTickets,
			threads: [][]call{{settling(0, 2+limit.Burst())}, {settling(1, 1+limit.Burst())}},
			rooms:   []int64{0},
		},
	}
}

func TestTickets(t *testing.T) {
	shard := crowd(t, growsAfter+1)
	for _, limitOf := range families {
		limit := limitOf(4)
		for _, race := range ticketRaces(limit, shard) {
			race.name, race.limit = model.Algorithm(limit)+": "+race.name, limit
			exploreControl(t, race)
		}
	}
	exploreControl(t, []controlRace{
		{
			name:    "a cancel against a newcomer to the queue",
			limit:   queueOf(4),
			holding: []call{taking(1), reserving(0, 1)},
			threads: [][]call{{cancelling(0)}, {taking(1)}},
			rooms:   []int64{1, 2},
		},
		{
			name:    "a refund against the next window's first charge",
			limit:   windowOf(4),
			holding: []call{advancing(7), reserving(0, 2)},
			threads: [][]call{{settling(0, 1)}, {advancing(1), taking(3)}},
			rooms:   []int64{1},
		},
		{
			name:    "a refund against the sweep that drops its key",
			limit:   bucketOf(4),
			holding: []call{reserving(0, 2)},
			threads: [][]call{{settling(0, 1)}, {advancing(idle), sweeping, taking(3)}},
			rooms:   []int64{1},
		},
		{
			name:    "a refund does not go to a bucket that has refilled",
			limit:   bucketOf(4),
			holding: []call{reserving(0, 2)},
			threads: [][]call{{settling(0, 1)}, {advancing(idle), taking(3)}},
			rooms:   []int64{1},
		},
		{
			name:    "a Reset against an append, and then a new history",
			limit:   logOf(4),
			before:  inOrder(spend(1, 1, 1), advance(1)),
			threads: [][]call{{resetting, taking(1), advancing(1), taking(1), advancing(5)}, {allowing}},
			rooms:   []int64{1, 2},
		},
		{
			name:    "a refund against an append of a head of several slots",
			limit:   slotted,
			before:  inOrder(spend(5), advance(8), spend(1, 1)),
			holding: []call{advancing(1), reserving(0, 1), advancing(1)},
			threads: [][]call{{cancelling(0)}, {taking(5)}},
			rooms:   []int64{9},
		},
		{
			name:    "a refund against an append that overwrites the hinted base",
			limit:   slotted,
			before:  inOrder(spend(5, 5), advance(8), spend(1, 1, 1)),
			holding: []call{advancing(1), reserving(0, 1), advancing(1)},
			threads: [][]call{{cancelling(0)}, {taking(5)}},
			rooms:   []int64{8},
		},
		{
			name:    "a refund against a Reset of a ring",
			limit:   logOf(4),
			before:  spend(1, 1),
			holding: []call{reserving(0, 2)},
			threads: [][]call{{settling(0, 1)}, {resetting}},
			rooms:   []int64{4},
		},
	}...)
}
