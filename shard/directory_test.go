package shard

import (
	"math/rand/v2"
	"testing"
	"unsafe"
)

func TestHintsFollowEveryRebuild(t *testing.T) {
	table, err := New(Config{Rule: Steady(1), Budget: NewBudget(1 << 30), SegmentSlots: 64})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	check := func() {
		t.Helper()
		fingerprint := random.Uint64()
		entries := table.shards[fingerprint%shardCount].Load().entries
		hinted := entries[fingerprint>>shardBits%uint64(len(entries))].hintedHome(fingerprint)
		if home := uintptr(unsafe.Pointer(table.Locate(fingerprint).home)); hinted != home {
			t.Fatalf("the hint is %#x, and the home %#x", hinted, home)
		}
	}
	for range 10_000 {
		table.Put(Key{Fingerprint: random.Uint64(), State: 100}, 0)
		check()
	}
	table.Sweep(Steady(1), 1000)
	for range 1000 {
		check()
	}
}

func TestTheLatestRuleIsFoundPastADirectoryThatWasCopiedBeforeIt(t *testing.T) {
	table, err := New(Config{Rule: Steady(1), Budget: NewBudget(1 << 30)})
	if err != nil {
		t.Fatal(err)
	}
	const fingerprint = shardCount
	copied := newDirectory(table.Locate(fingerprint).segment) // by a caller who then stalls
	table.SetRule(Steady(2), func() (int64, Edit) { return 0, nil }, func() {})
	table.shards[0].Store(copied)
	if lagging, latest := table.Locate(fingerprint).Rule(), table.LocateLatest(fingerprint).Rule(); lagging != Steady(1) || latest != Steady(2) {
		t.Errorf("the directory has the rule %v and the latest is %v, want 1 and 2", lagging, latest)
	}
}
