package shard_test

import (
	"fmt"
	"log"

	"github.com/weir/weir/shard"
)

// hold takes a key for 100 units of time, unless it is held already or the table is full.
func hold(table *shard.Table, fingerprint uint64, now int64) bool {
	probe := table.Locate(fingerprint)
	for {
		cell := probe.Read()
		now = max(now, probe.Epoch())
		if cell.Frozen() {
			probe = table.Rebuild(probe, now)
			continue
		}
		elapsed := uint64(now - probe.Epoch())
		if cell.State() > elapsed {
			return false
		}
		outcome := shard.Done
		if !cell.Found() {
			cell, outcome = table.Claim(probe, cell, now)
		}
		if outcome == shard.Full || outcome == shard.Done && cell.Swap(elapsed+100) {
			return outcome == shard.Done
		}
	}
}

func Example() {
	table, err := shard.New(shard.Config{Rule: shard.Steady(1), Budget: shard.NewBudget(1 << 20)})
	if err != nil {
		log.Fatal(err)
	}
	const fingerprint = 0x9e3779b97f4a7c15
	fmt.Println(hold(table, fingerprint, 0), hold(table, fingerprint, 99), hold(table, fingerprint, 100))
	// Output: true false true
}
