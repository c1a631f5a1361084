package shard

// A Rule is what a table knows of the meaning of its states. Every segment has
// one, which a caller gets back from [Probe.Rule]. Rules are compared with ==.
type Rule interface {
	// Decay returns how far every state falls in a unit of time, which is at least
	// 1. A state counts from its segment's epoch, falls as that epoch moves
	// forward, and has expired when it reaches 0.
	Decay() uint64
}

// Steady is the [Rule] that is only a decay.
type Steady uint64

// Decay returns s.
func (s Steady) Decay() uint64 { return uint64(s) }

// A Conversion brings one segment under a new rule. It is called once the segment is
// frozen, so a time that it reads is later than any in the states. It returns an
// epoch in the new rule's units, and the edit that makes a state count from it. That edit
// also takes the place of [Config.Rewrite].
type Conversion func() (epoch int64, edit Edit)

// A target is the rule that segments get when they are rebuilt.
type target struct {
	rule    Rule
	convert Conversion // nil once every segment has the rule
}

// Rule returns the latest rule. While [Table.SetRule] runs, some keys are still
// under the one before.
func (t *Table) Rule() Rule { return t.target.Load().rule }

// SetRule brings every key under a new rule, a segment at a time, while other
// calls go on. From the moment that it calls begun, any rebuild converts its segment.
// Calls to SetRule must not overlap.
func (t *Table) SetRule(rule Rule, convert Conversion, begun func()) {
	t.target.Store(&target{rule, convert})
	begun()
	for shard := range t.shards {
		d := t.shards[shard].Load()
		for entry := range d.entries {
			t.convert(d.refresh(entry), uint64(entry)<<shardBits|uint64(shard), rule)
		}
	}
	t.target.Store(&target{rule: rule})
}

// convert follows the successors, as a rebuild that began earlier may have left
// them under the old rule, and deeper than the caller's directory.
func (t *Table) convert(s *segment, fingerprint uint64, rule Rule) {
	if s.rule == rule {
		return
	}
	t.rebuild(s, fingerprint, s.epoch, false)
	successors, bit := s.successors.Load(), uint64(1)<<(shardBits+s.depth)
	if successors[0] == successors[1] {
		t.convert(successors[0], fingerprint, rule)
		return
	}
	t.convert(successors[0], fingerprint&^bit, rule)
	t.convert(successors[1], fingerprint|bit, rule)
}
