package mutants

var shardMutants = []mutant{
	{
		"an index's bytes are final once they are sealed", "index.go",
		"if held&sealed != 0 {", "if false {",
		scheduled("TestAnnex/the first annex against a rebuild"),
	},
	{
		"an index's bytes change by a swap", "index.go",
		"x.bytes.CompareAndSwap(held, held+bytes)", "x.bytes.Swap(held+bytes) != 1",
		scheduled("TestAnnex/two first annexes in one segment"),
	},
	{
		"a retired segment gets no index", "index.go",
		"root.CompareAndSwap(nil, empty)", "if root.Load() == nil { return empty }",
		scheduled("TestAnnex/the first annex against a rebuild"),
	},
	{
		"sealing replaces no index", "index.go",
		"root.CompareAndSwap(nil, empty)", "if root.Load() == nil { root.Store(empty) }",
		scheduled("TestAnnex/the first annex against a rebuild"),
	},
	{
		"a rebuild seals an index's bytes", "index.go",
		"x.addBytes(sealed)", "",
		scheduled("TestAnnex/the first annex against a rebuild"),
	},
	{
		"a retired segment's index has no chunks", "index.go",
		" || slot/chunkSlots >= len(x.chunks)", "",
		plain("shard", "TestAProbeOfARetiredSegment"),
	},
	{
		"a value that meets the seal gives its bytes back", "index.go",
		"budget.release(reserved)", "",
		scheduled("TestAnnex/the first annex against a rebuild"),
	},
	{
		"an annex replaces only the one that was read", "annex.go",
		".CompareAndSwap(old.length, next.length)", ".Swap(next.length) != next.length",
		scheduled("TestAnnex/two callers replace one annex"),
	},
	{
		"unused bytes go back once", "index.go",
		"unused > 0 && x.addBytes(-unused)", "x.addBytes(-unused) || true",
		scheduled("TestAnnex/an annex shrinks against a rebuild"),
	},
	{
		"a first index replaces no other", "index.go",
		"!root.CompareAndSwap(nil, newSlotIndex[T](buckets))", "root.Swap(newSlotIndex[T](buckets)) != nil",
		scheduled("TestAnnex/two first annexes in one segment"),
	},
	{
		"an index that loses its race gives its bytes back", "index.go",
		"budget.release(bytes)", "",
		scheduled("TestAnnex/two first annexes in one segment"),
	},
	{
		"bytes are reserved by a swap", "budget.go",
		"b.used.CompareAndSwap(used, used+bytes)", "b.used.Swap(used+bytes) >= 0",
		scheduled("TestTable/two inserts for the last slot before growth"),
	},
	{
		"bytes are released in one step", "budget.go",
		"a.shared.used.Sub(bytes)", "a.shared.used.Store(a.shared.used.Load() - bytes)",
		scheduled("TestTable/four inserts into one bucket"),
	},
	{
		"a closed account releases nothing twice", "budget.go",
		"bytes > 0 && !a.closed.Load()", "bytes > 0",
		scheduled("TestReleaseLeavesABudgetAsNew/two releases"),
	},
	{
		"an account takes its bytes in one step", "budget.go",
		"a.shared.used.Sub(a.used.Swap(0))", "a.shared.used.Sub(a.used.Load()); a.used.Store(0)",
		scheduled("TestReleaseLeavesABudgetAsNew/two releases"),
	},
	{
		"a table is counted once as expecting annexes", "budget.go",
		"a.annexTables.Swap(tables))", "a.annexTables.Load()); a.annexTables.Store(tables)",
		scheduled("TestReleaseLeavesABudgetAsNew/two releases"),
	},
	{
		"an entry goes no deeper than its directory", "directory.go",
		" || !d.resolves(successors[0].depth)", "",
		scheduled("TestTable/a search and a sweep in a directory that is outgrown"),
	},
	{
		"an entry moves only forward", "directory.go",
		".CompareAndSwap(s, successors[", ".Store(successors[",
		scheduled("TestTable/a refresh stalled through later rebuilds"),
	},
	{
		"a doubled directory replaces only the one that it copied", "directory.go",
		"!shard.CompareAndSwap(d, &directory{entries: entries})", "shard.Swap(&directory{entries: entries}) != d",
		scheduled("TestTable/a doubling stalled through two more"),
	},
	{
		"a directory that loses its race gives its bytes back", "directory.go",
		"t.budget.release(growth)", "",
		scheduled("TestTable/an insert through a bucket that is filling"),
	},
	{
		"an edit replaces no other, nor the seal", "edit.go",
		"CompareAndSwap(nil, &pendingEdit{fingerprint: p.fingerprint, now: now, apply: edit})", "Swap(&pendingEdit{fingerprint: p.fingerprint, now: now, apply: edit}) == nil",
		scheduled("TestEditAndSetRule/an edit against a rebuild"),
	},
	{
		"an edit that comes too late says so", "edit.go",
		"return posted", "return posted || true",
		scheduled("TestEditAndSetRule/an edit against a rebuild"),
	},
	{
		"a rebuild seals the edit", "edit.go",
		"s.edit.CompareAndSwap(nil, noEdit)", "s.edit.Load() == nil",
		scheduled("TestEditAndSetRule/an edit against a rebuild"),
	},
	{
		"the seal replaces no edit", "edit.go",
		"s.edit.CompareAndSwap(nil, noEdit)", "s.edit.Load() == nil && s.edit.Swap(noEdit) != noEdit",
		scheduled("TestEditAndSetRule/an edit against a rebuild"),
	},
	{
		"inserters do not ask a budget that has refused", "full.go",
		"s.refusedBytes == 0 ||", "s.refusedBytes == 0 || t.budget.affordsSlots(s.refusedBytes) ||",
		scheduled("TestTable/two inserts for the last bytes of a budget"),
	},
	{
		"a key that finds no room looks for itself again", "full.go",
		"c.Found() || c.Frozen()", "c.Frozen()",
		plain("shard", "TestAStaleMissIsNotToldThatTheTableIsFull/the key has the last slot"),
	},
	{
		"a key that finds no room checks that its segment is in use", "full.go",
		"c.Found() || c.Frozen()", "c.Found()",
		plain("shard", "TestAStaleMissIsNotToldThatTheTableIsFull/the segment is retired"),
	},
	{
		"a frozen state is watched at its value", "full.go",
		".Load() &^ frozen", ".Load()",
		plain("shard", "TestAProbeOfARetiredSegment/still knows when there is room"),
	},
	{
		"a slot whose insert is under way has not expired", "full.go",
		"lowest != 0 && ", "",
		plain("shard", "TestAFullTableCutsOffNoInsertThatIsUnderWay"),
	},
	{
		"a slot is reserved by a swap", "insert.go",
		"s.room.CompareAndSwap(room, room-1)", "s.room.Swap(room-1) >= 0",
		scheduled("TestTable/three inserts of two keys"),
	},
	{
		"a slot is claimed by a swap", "insert.go",
		".CompareAndSwap(0, p.fingerprint)", ".Swap(p.fingerprint) >= 0",
		scheduled("TestTable/three inserts of two keys"),
	},
	{
		"a lost claim reads the winner", "insert.go",
		"owner = b.fingerprints[slot].Load()", "",
		scheduled("TestTable/two inserts of one key"),
	},
	{
		"the second insert of a key gives its room back", "insert.go",
		"p.segment.room.Inc()", "",
		scheduled("TestTable/three inserts of two keys"),
	},
	{
		"room is given back in one step", "insert.go",
		"p.segment.room.Inc()", "p.segment.room.Store(p.segment.room.Load() + 1)",
		scheduled("TestTable/three inserts of two keys"),
	},
	{
		"a load helps to replace a frozen segment", "map.go",
		"case c.Frozen():", "case false:",
		scheduled("TestMap/a load against a split and a longer stay"),
	},
	{
		"a load's time is no earlier than the epoch", "map.go",
		"max(now-p.Epoch(), 0)", "now-p.Epoch()",
		scheduled("TestMap/a load of a key that has run out against growth"),
	},
	{
		"a keep helps to replace a frozen segment", "map.go",
		"if c.Frozen() {", "if false {",
		scheduled("TestMap/a first value against growth"),
	},
	{
		"a keep starts again after a claim that rebuilt", "map.go",
		"if outcome == Retry {", "if false {",
		scheduled("TestMap/a first value against growth"),
	},
	{
		"a keep swaps even the same state", "map.go",
		"; c.Swap(max(", "; int64(c.state) >= max(until-p.Epoch(), 1) || c.Swap(max(",
		scheduled("TestMap/a first value against growth"),
	},
	{
		"a keep starts again after a lost swap", "map.go",
		"p.Epoch(), 1)))) {", "p.Epoch(), 1)))) || true {",
		scheduled("TestMap/a first value against a key that is only kept longer"),
	},
	{
		"a keep reads the value before its swap", "map.go",
		"return unbox[V](annex)", "_ = annex; return unbox[V](p.Annex(c))",
		scheduled("TestMap/a longer stay against a first value that growth leaves behind"),
	},
	{
		"a keep's time is after the epoch", "map.go",
		"max(until-p.Epoch(), 1)", "until-p.Epoch()",
		plain("shard", "TestATimeFromBeforeASweepRevivesNoMapKey"),
	},
	{
		"parts follow the successors past a directory that lags", "part.go",
		"next != nil; next", "false; next",
		scheduled("TestParts/a walk against a split"),
	},
	{
		"a part reads a frozen state at its value", "segment.go",
		".Load() &^ frozen", ".Load()",
		scheduled("TestParts/a walk against a split"),
	},
	{
		"a part reads a state before its fingerprint", "segment.go",
		"return Key{b.fingerprints[slot%bucketSlots].Load(), state,", "_ = state; return Key{b.fingerprints[slot%bucketSlots].Load(), b.states[slot%bucketSlots].Load() &^ frozen,",
		scheduled("TestParts/a walk against an insert"),
	},
	{
		"a part reads a state before its annex", "segment.go",
		"return Key{b.fingerprints[slot%bucketSlots].Load(), state, Annex{s.annexes.Load().load(slot)},", "annex := Annex{s.annexes.Load().load(slot)}; state = b.states[slot%bucketSlots].Load() &^ frozen; return Key{b.fingerprints[slot%bucketSlots].Load(), state, annex,",
		scheduled("TestParts/a walk against an annex and its state"),
	},
	{
		"the latest rule is past any successors", "probe.go",
		"if p.segment.successors.Load() == nil {", "if p.segment != nil {",
		plain("shard", "TestTheLatestRuleIsFoundPastADirectoryThatWasCopiedBeforeIt"),
	},
	{
		"a search reads a bucket's last slot first", "probe.go",
		"if last == 0 {", "if b.fingerprints[3].Load() == 0 {",
		scheduled("TestTable/two inserts of one key for a bucket's last slot"),
	},
	{
		"a miss checks that its segment is in use", "probe.go",
		"b.states[0].Load()&frozen != 0 && p.Retired()", "false",
		plain("shard", "TestAProbeOfARetiredSegment/misses nothing"),
	},
	{
		"a state changes by a swap", "probe.go",
		"c.word.CompareAndSwap(c.state, state)", "c.word.Swap(state) >= 0",
		scheduled("TestTable/two inserts of one key"),
	},
	{
		"a rebuild's time is no earlier than the epoch", "rebuild.go",
		"max(now, s.epoch)", "now",
		scheduled("TestTable/a late copier"),
	},
	{
		"a helper points the directory at the successors too", "rebuild.go",
		"roomy)\n\t}\n\tt.redirect(s, fingerprint)", "roomy); t.redirect(s, fingerprint) }",
		scheduled("TestTable/an inserter stalled after its claim"),
	},
	{
		"an edit is not applied in its caller's past", "rebuild.go",
		"now = max(now, edit.now)", "",
		scheduled("TestEditAndSetRule/an edit against a rebuild from its past"),
	},
	{
		"annexes are sealed after the freeze", "rebuild.go",
		"counted := s.freeze(job.decay)", "sealIndex(&s.annexes, noAnnexes); counted := s.freeze(job.decay)",
		scheduled("TestAnnex/the first annex against a rebuild"),
	},
	{
		"the target is read before the successors", "rebuild.go",
		"if job.converts = to.rule", "to = t.target.Load(); if job.converts = to.rule",
		scheduled("TestEditAndSetRule/a new rule against an edit"),
	},
	{
		"a copy that the budget refuses is not published", "rebuild.go",
		"if !t.budget.reserve(growth) {", "if !t.budget.reserve(growth) && false {",
		scheduled("TestTable/two inserts for the last bytes of a budget"),
	},
	{
		"only the first copy is published", "rebuild.go",
		"s.successors.CompareAndSwap(nil, successors)", "s.successors.Swap(successors) == nil",
		scheduled("TestTable/a sweep against growth"),
	},
	{
		"a copy that loses its race gives its bytes back", "rebuild.go",
		"t.budget.release(growth)", "",
		scheduled("TestTable/an insert through a bucket that is filling"),
	},
	{
		"a rebuild freezes free slots too", "rebuild.go",
		"for state&frozen == 0 &&", "for state != 0 && state&frozen == 0 &&",
		scheduled("TestTable/an insert behind the freezer"),
	},
	{
		"a rebuild freezes by a swap", "rebuild.go",
		"!word.CompareAndSwap(state, state|frozen)", "word.Swap(state|frozen) < 0",
		scheduled("TestTable/an inserter stalled after its claim"),
	},
	{
		"a rebuild leaves room for the inserts that it cut off", "rebuild.go",
		"pending: s.taken() - int(written), ", "",
		scheduled("TestTable/two inserts for the last slot before growth"),
	},
	{
		"a new rule is the target before its caller goes on", "rule.go",
		"t.target.Store(&target{rule, convert})\n\tbegun()", "begun(); t.target.Store(&target{rule, convert})",
		plain("shard", "TestARebuildConvertsOnceSetRuleHasBegun"),
	},
	{
		"a conversion follows a rebuild that began earlier", "rule.go",
		"t.convert(successors[0], fingerprint, rule)", "",
		scheduled("TestEditAndSetRule/a new rule against an edit"),
	},
	{
		"a conversion follows the lower half of a split", "rule.go",
		"t.convert(successors[0], fingerprint&^bit, rule)", "",
		scheduled("TestEditAndSetRule/a new rule against a split"),
	},
	{
		"a conversion follows the upper half of a split", "rule.go",
		"t.convert(successors[1], fingerprint|bit, rule)", "",
		scheduled("TestEditAndSetRule/a new rule against a split"),
	},
	{
		"a stale time counts as the segment's epoch", "segment.go",
		"max(now, s.epoch)-s.epoch", "now-s.epoch",
		plain("shard", "TestASweepFromBeforeTheEpochRebuildsNothing"),
	},
	{
		"a sweep leaves segments that are under another rule", "sweep.go",
		"s.rule == rule && ", "",
		plain("shard", "TestSetRuleConvertsEveryKeyOnce"),
	},
	{
		"a sweep counts a claim that has no state yet", "sweep.go",
		" || s.taken() > 0", "",
		plain("shard", "TestATimeFromBeforeASweepRevivesNoMapKey"),
	},
	{
		"a sweep samples a frozen state at its value", "segment.go",
		".Load() &^ frozen", ".Load()",
		scheduled("TestTableSweepFinishesARebuildThatHasStalled/of keys that have expired"),
	},
	{
		"a first chunk replaces no other", "index.go",
		".CompareAndSwap(nil, new(chunk[T]))", ".Swap(new(chunk[T])) == nil",
		scheduled("TestRecord/two first records in one chunk"),
	},
	{
		"a record replaces only the one that was read", "record.go",
		"pointer.CompareAndSwap(old, next)", "pointer.Swap(next) != next",
		scheduled("TestRecord/two first records of one key"),
	},
	{
		"a first record freezes the state", "record.go",
		"(c.Frozen() || c.Freeze()) && ", "",
		scheduled("TestRecord/a first record against a swap of the word"),
	},
	{
		"a first record fails if the state has changed", "record.go",
		"(c.Frozen() || c.Freeze())", "(c.Frozen() || c.Freeze() || true)",
		scheduled("TestRecord/a first record against a swap of the word"),
	},
	{
		"a rebuild seals each record", "record.go",
		"c[slot].CompareAndSwap(record, seal)", "seal != nil",
		scheduled("TestRecord/a record grows against a rebuild"),
	},
	{
		"a record is sealed by a swap", "record.go",
		"c[slot].CompareAndSwap(record, seal)", "c[slot].Swap(seal) != seal",
		scheduled("TestRecord/a record grows against a rebuild"),
	},
	{
		"a helper keeps another's seal", "record.go",
		"record != nil && record.Value == nil || ", "",
		scheduled("TestRecord/a record against two rebuilds"),
	},
	{
		"a sealed record is read as its original", "record.go",
		"return record.original", "return nil",
		plain("shard", "TestRecordOfARetiredSegmentCanBeReadButNotSwapped"),
	},
	{
		"a record's frozen state does not retire its segment", "probe.go",
		" && p.Retired()", "",
		plain("shard", "TestRecordInABucketsFirstSlotDoesNotFreezeAMiss"),
	},
	{
		"a tag replaces no other", "tag.go",
		".CompareAndSwap(nil, p.encoding)", ".Store(p.encoding)",
		scheduled("TestTag/two tags for one key"),
	},
	{
		"a tag that loses its race is reported", "tag.go",
		"return p.Tag(c) == p.encoding", "return true",
		scheduled("TestTag/a tagged and a default insert of one key"),
	},
	{
		"EnableTags ends if the budget refuses the copy", "tag.go",
		"if posted && ", "if false && posted && ",
		plain("shard", "TestEnableTagsIsFullIfTheBudgetRefusesTheCopy"),
	},
	{
		"a rebuild keeps tags for the inserts that it cut off", "copy.go",
		" || s.tagged && c.pending > 0", "",
		plain("shard", "TestTagsStayEnabledForAnInsertThatARebuildCutsOff"),
	},
	{
		"a rebuild ends if only its slots are affordable", "rebuild.go",
		"refusedBytes = growth\n", "",
		plain("shard", "TestRebuildKeepsItsSizeIfOnlyTheSlotsAreAffordable"),
	},
	{
		"a sweep frees tags that no insert has used", "sweep.go",
		" || s.tagged", "",
		plain("shard", "TestTagsOfAnEmptySegmentAreSwept"),
	},
}
