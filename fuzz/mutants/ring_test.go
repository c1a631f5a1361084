package mutants

var ringMutants = []mutant{
	{
		"a list leaves out the entries of the head's own slots", "view.go",
		"w.goneBy(first-origin+w.span-1)", "w.goneBy(last-origin+w.span)",
		scheduled("TestWindow/a list against an append of a head of several slots"),
	},
	{
		"a list is made again after an append", "view.go",
		"if entries[t.end].Load() == t.oldest {", "if true {",
		scheduled("TestWindow/a list against an append that overwrites the hinted base"),
	},
	{
		"a list gives up on a ring that is in use", "view.go",
		"if w.outdates(t, last-origin, free) {", "if false && w.outdates(t, last-origin, free) {",
		scheduled("TestAListOfABusyWindowEnds"),
	},
	{
		"a list joins two entries of one slot", "charges.go",
		"last >= 0 && held[last].Slot == c.Slot", "false",
		scheduled("TestWindow/a head rises again after its slot is recorded"),
	},
	{
		"a verdict gives up on a head that has been replaced", "consult.go",
		"if w.outdates(t, h.Slot-origin, free) {", "if false {",
		scheduled("TestRing/a denial stalled while the history goes round"),
	},
	{
		"a stalled denial does not set the hints back", "consult.go",
		"CompareAndSwap(hints, packHints(base, lastHint))", "Store(packHints(base, lastHint))",
		scheduled("TestWindowHintsSurviveAStalledCaller/a denial"),
	},
	{
		"a stalled append does not set the hints back", "consult.go",
		"CompareAndSwap(hints, packHints(entries", "Store(packHints(entries",
		scheduled("TestWindowHintsSurviveAStalledCaller/an append"),
	},
	{
		"a caller who meets the seal moves the history too", "consult.go",
		" && t.oldest&sealed == 0", "",
		scheduled("TestRingThatMoves/growth stalled until the old history is in use again"),
	},
	{
		"a verdict checks that nothing was appended", "consult.go",
		"v, entries[t.end].Load() == t.oldest", "v, true",
		scheduled("TestRing/a denial stalled while the history goes round"),
	},
	{
		"a slot that has an entry is not appended again", "consult.go",
		"lastSlot := w.slotOf(t.last);", "lastSlot := w.slotOf(t.last) - 1;",
		scheduled("TestWindow/two callers record a head that has risen again"),
	},
	{
		"a slot whose head rose again gets a second entry", "consult.go",
		" || h.Slot == lastSlot && h.Total > w.totalOf(t.last-baseEntry)", "",
		scheduled("TestWindow/a head rises again after its slot is recorded"),
	},
	{
		"a caller with nothing to append checks that nobody else has", "consult.go",
		"n > 0 || entries[t.end].Load() == t.oldest", "true",
		scheduled("TestWindow/a caller finds its head recorded, and then the history goes round"),
	},
	{
		"an append overwrites only what is free", "consult.go",
		"t.oldest >= free || ", "",
		scheduled("TestWindow/an append of two slots, between which another caller appends"),
	},
	{
		"an append swaps from the oldest entry", "consult.go",
		"!entries[t.end].CompareAndSwap(t.oldest, facts[n])", "entries[t.end].Swap(facts[n]) < 0",
		scheduled("TestRing/a denial stalled while the history goes round"),
	},
	{
		"a caller starts again after a lost append", "consult.go",
		"return last, false", "return last, true",
		scheduled("TestWindow/an append of two slots, between which another caller appends"),
	},
	{
		"a verdict gives up on a head that rose again in its slot", "consult.go",
		"w.roseAgain(h, origin, t.last, baseEntry)", "false",
		scheduled("TestWindow/an append of a head that was replaced in its own slot"),
	},
	{
		"the tail is found past hints that lag", "history.go",
		"t.oldest&^sealed < t.last&^(sealed|totalMask)", "true",
		scheduled("TestRing/the first history against a charge in the head's slot"),
	},
	{
		"the tail is found at the seal", "history.go",
		"t.oldest&^sealed < t.last", "t.oldest < t.last",
		scheduled("TestRing/two callers give up a head of several slots"),
	},
	{
		"the tail is found from a hint at the seal", "history.go",
		"t.last&^(sealed|totalMask)", "t.last&^totalMask",
		scheduled("TestWindow/a history is sealed at the place of its hint"),
	},
	{
		"the tail is found past two entries of one slot", "history.go",
		"t.last&^(sealed|totalMask)", "t.last&^sealed",
		scheduled("TestWindow/two entries of one slot, whose totals wrap"),
	},
	{
		"the base is found from a hint that is ahead", "history.go",
		"baseEntry&^sealed >= bound", "false",
		scheduled("TestRing/the first history against a charge in the head's slot"),
	},
	{
		"a later slot shows that a head has been replaced", "history.go",
		"w.slotOf(t.last) > slot || ", "",
		scheduled("TestWindow/a denial whose history has later slots"),
	},
	{
		"a lost base shows that a head has been replaced", "history.go",
		" || t.oldest&^sealed >= free", "",
		scheduled("TestWindow/a verdict whose base is overwritten"),
	},
	{
		"the seal does not show that a head has been replaced", "history.go",
		"t.oldest&^sealed >= free", "t.oldest >= free",
		scheduled("TestRing/two callers give up a head of several slots"),
	},
	{
		"Holds reads the base after its successor", "history.go",
		"after := entries[entries.wrap(base+1)].Load()\n\tbaseEntry := entries[base].Load()", "baseEntry := entries[base].Load(); after := entries[entries.wrap(base+1)].Load()",
		scheduled("TestRing/a denial stalled while the history goes round"),
	},
	{
		"Holds checks the hint of the base", "history.go",
		"baseEntry < w.goneBy(h.Slot-origin) && ", "",
		scheduled("TestRing/a denial stalled while the history goes round"),
	},
	{
		"a move gives up on a head that has been replaced", "move.go",
		"w.outdates(old, h.Slot-oldOrigin, free) || ", "",
		scheduled("TestWindow/a move whose base is overwritten"),
	},
	{
		"a move gives up on a head that rose again in its slot", "move.go",
		"w.roseAgain(h, oldOrigin, old.last, baseEntry) || ", "",
		scheduled("TestWindow/a move for a head that was replaced in its own slot"),
	},
	{
		"a move seals the history", "move.go",
		" || !entries[old.end].CompareAndSwap(old.oldest, old.oldest|sealed)", "",
		scheduled("TestRingThatMoves/growth stalled until the old history is in use again"),
	},
	{
		"a move seals by a swap", "move.go",
		"!entries[old.end].CompareAndSwap(old.oldest, old.oldest|sealed)", "entries[old.end].Swap(old.oldest|sealed) < 0",
		scheduled("TestRingThatMoves/growth stalled until the old history is in use again"),
	},
	{
		"a move gives up after a lost seal", "move.go",
		"old.oldest|sealed)", "old.oldest|sealed) && false",
		scheduled("TestRingThatMoves/growth stalled until the old history is in use again"),
	},
	{
		"a move gives up on a history that has grown", "move.go",
		"live+w.slotsIn(over) >= len(moved)", "false",
		plain("ring", "TestAMoveGivesUpOnAHistoryThatHasOutgrownTheNewOne"),
	},
}
