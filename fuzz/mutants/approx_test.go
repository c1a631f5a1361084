package mutants

var approxMutants = []mutant{
	{
		"cells are listed as of no earlier than a page's epoch", "absorb.go",
		"now = max(now, s.latest.Load())", "",
		plain("approx", "TestALateCallerListsCellsAsTheyAreNow"),
	},
	{
		"a frozen cell is listed at its amount", "absorb.go",
		".Load()&^frozen", ".Load()",
		scheduled("TestSketchFiguresDuringASweep/a frozen cell is listed at its amount"),
	},
	{
		"an absorption announces its time", "absorb.go",
		"now = s.advance(now)", "",
		scheduled("TestSketch/additions from before an absorption's unit"),
	},
	{
		"an absorption helps to replace a frozen page", "absorb.go",
		"value&frozen != 0 || ", "",
		scheduled("TestSketch/an absorption against the sweep that frees its pages"),
	},
	{
		"an absorption allows for a page of a later epoch", "absorb.go",
		"s.drainedIn(p.epoch-now)", "uint64(0)",
		plain("approx", "TestACoverThatIsOlderThanItsPageHasDrainedSince"),
	},
	{
		"an absorption swaps from the value that it read", "absorb.go",
		"word.CompareAndSwap(value, s.insert(value, shift, target))", "word.Swap(s.insert(value, shift, target)) >= 0",
		scheduled("TestSketch/an absorption against the sweep that frees its pages"),
	},
	{
		"an absorption tries again after a lost swap", "absorb.go",
		"s.insert(value, shift, target))", "s.insert(value, shift, target)) || true",
		scheduled("TestSketch/an absorption against an addition that shares a cell"),
	},
	{
		"a page is counted before it is published", "page.go",
		"s.allocated.Inc()", "defer s.allocated.Inc()",
		scheduled("TestSketchFiguresDuringASweep/a page is counted before it can be freed"),
	},
	{
		"a page is counted in one step", "page.go",
		"s.allocated.Inc()", "s.allocated.Store(s.allocated.Load() + 1)",
		scheduled("TestSketch/two additions allocate the pages"),
	},
	{
		"a new page replaces no other", "page.go",
		"if !s.pages[at].CompareAndSwap(nil, &page", "if replace := func(p *page) bool { return s.pages[at].Swap(p) == nil }; !replace(&page",
		scheduled("TestSketch/two additions allocate the pages"),
	},
	{
		"a new page announces its epoch", "page.go",
		"epoch: s.advance(now)", "epoch: now",
		scheduled("TestSketch/an absorption against a later addition that allocates"),
	},
	{
		"a page that loses its race is not counted", "page.go",
		"}) {\n\t\ts.allocated.Dec()", "}) {",
		scheduled("TestSketch/two additions allocate the pages"),
	},
	{
		"a renewal announces its time first", "page.go",
		"now = s.advance(now) //", "defer s.advance(now) //",
		scheduled("TestSketch/an addition against the sweep that frees its pages"),
	},
	{
		"a renewal's epoch is not before another's", "page.go",
		"now = s.advance(now) //", "s.advance(now) //",
		scheduled("TestSketch/a sweep from the past against a new page"),
	},
	{
		"a renewal freezes the page", "page.go",
		"word&frozen == 0 &&", "false &&",
		scheduled("TestSketch/an addition against the sweep that frees its pages"),
	},
	{
		"a renewal freezes by a swap", "page.go",
		"!old.words[i].CompareAndSwap(word, word|frozen)", "old.words[i].Swap(word|frozen) < 0",
		scheduled("TestSketch/an addition against the sweep that frees its pages"),
	},
	{
		"a renewal keeps what was added since the sweep looked", "page.go",
		"s.renew(at, p, now)", "if s.advance(now); s.pages[at].CompareAndSwap(p, nil) { s.allocated.Dec() }",
		scheduled("TestSketch/an addition against the sweep that frees its pages"),
	},
	{
		"only the first renewal publishes", "page.go",
		"s.pages[at].CompareAndSwap(old, next)", "s.pages[at].Swap(next) == old",
		scheduled("TestSketch/an addition against the sweep that frees its pages"),
	},
	{
		"only the renewal that frees a page counts that", "page.go",
		"s.pages[at].CompareAndSwap(old, next)", "(s.pages[at].CompareAndSwap(old, next) || true)",
		scheduled("TestSketch/an addition against the sweep that frees its pages"),
	},
	{
		"a sweep finishes a renewal that has stalled", "page.go",
		".Load()&^frozen", ".Load()",
		scheduled("TestSketchFiguresDuringASweep/a sweep finishes one that has stalled"),
	},
	{
		"a reading announces its unit", "reading.go",
		"latest = s.advance(now)", "latest = max(latest, now)",
		scheduled("TestSketch/two additions across a unit's edge"),
	},
	{
		"a reading is no earlier than any epoch", "reading.go",
		"At: max(now, latest)", "At: now",
		scheduled("TestSketch/an addition against the sweep that frees its pages"),
	},
	{
		"a reading helps to replace a frozen page", "reading.go",
		"flags&frozen != 0 || ", "",
		scheduled("TestSketch/an addition against the sweep that frees its pages"),
	},
	{
		"a reading finishes a renewal instead of waiting", "reading.go",
		"s.renew(at, p, r.At)", "if flags&frozen == 0 { s.renew(at, p, r.At) }",
		scheduled("TestSketch/an addition against the sweep that frees its pages"),
	},
	{
		"a reading checks that the time has not moved", "reading.go",
		"return s.latest.Load() == latest", "return true",
		scheduled("TestSketch/what a sweep drops is not missed in the past"),
	},
	{
		"an addition goes through the rows in one order", "reading.go",
		"c := &r.cells[i]", "c := &r.cells[i^int(n%2)*(rows-1)]",
		scheduled("TestSketch/two additions to one key"),
	},
	{
		"an addition swaps from the value that it read", "reading.go",
		"c.word.CompareAndSwap(c.loaded, next)", "c.word.Swap(next) >= 0",
		scheduled("TestSketch/two additions to one key"),
	},
	{
		"an addition starts again after a lost swap", "reading.go",
		"!= expected {", "!= expected && false {",
		scheduled("TestSketch/two additions to one key"),
	},
	{
		"a change to another cell of the word is no conflict", "reading.go",
		"!= expected {", "!= expected || true {",
		plain("approx", "TestReading_AddIgnoresOtherCellsOfTheWord"),
	},
	{
		"an addition checks that its unit is not over", "reading.go",
		"s.lanes == 1 || s.latest.Load() == r.At", "true",
		scheduled("TestSketch/two additions across a unit's edge"),
	},
	{
		"Empty reads the pages before the time", "sketch.go",
		"s.allocated.Load() == 0 && s.latest.Load() <= now", "s.latest.Load() <= now && s.allocated.Load() == 0",
		scheduled("TestSketch/what a sweep drops is not missed in the past"),
	},
	{
		"Empty does not speak for the past", "sketch.go",
		" && s.latest.Load() <= now", "",
		scheduled("TestSketch/what a sweep drops is not missed in the past"),
	},
	{
		"the time moves on by a swap", "sketch.go",
		"s.latest.CompareAndSwap(latest, now)", "s.latest.Swap(now) >= 0",
		scheduled("TestSketch/an absorption against the sweep that frees its pages"),
	},
	{
		"a torn name is not listed", "name.go",
		"t.check(seed) == check", "true",
		scheduled("TestTop/two keys for the last place"),
	},
	{
		"a name is listed only with its own key's count", "name.go",
		"word := maphash", "t.tag = 0; word := maphash",
		scheduled("TestTop/two keys for the last place"),
	},
	{
		"a weight from before a halving is cut", "top.go",
		"if t.age(now) {", "if t.age(now) && false {",
		plain("approx", "TestASampleFromBeforeAHalvingCountsAtTheNewRate"),
	},
	{
		"a count rises by a swap", "top.go",
		"set[place].CompareAndSwap(entry, next)", "set[place].Swap(next) >= 0",
		scheduled("TestTop/two first calls of one key"),
	},
	{
		"one caller claims a halving", "top.go",
		"!t.halvings.CompareAndSwap(done, due)", "t.halvings.Swap(due) < 0",
		scheduled("TestTop/two callers halve once"),
	},
	{
		"a count is halved by a swap", "top.go",
		"word.CompareAndSwap(old, old&^maxCount|halved)", "word.Swap(old&^maxCount|halved) >= 0",
		scheduled("TestTop/a call against a halving"),
	},
	{
		"a key with two places is listed once", "top.go",
		"listed[tag] = len(hitters)", "",
		scheduled("TestTop/a key that gets two places is listed once"),
	},
}
