package engine

import (
	"fmt"

	"github.com/weir/weir/shard"
)

const (
	// batchSize is how many keys of a batch share a reading of the clock, or a trip to the authority.
	batchSize = 64
	// lookahead is how many of them are on their way from memory while one is decided.
	lookahead = 12
)

// AllowBatch sets out[i] to Allow(keys[i]), in order. It is about twice as
// fast as that loop. It panics, having charged nothing, if out is shorter than keys.
func (l *Limiter[K]) AllowBatch(keys []K, out []bool) {
	if len(out) < len(keys) {
		panic(fmt.Sprintf("engine: AllowBatch has %d keys, but out has room for %d", len(keys), len(out)))
	}
	if l.digester != nil {
		l.allowSharedBatch(keys, out)
		l.core.concludeBatch(out[:len(keys)])
		return
	}
	var fingerprints [batchSize]uint64
	var selections []selection // nil if every key is under the default rule
	if l.core.selects {
		selections = make([]selection, batchSize)
	}
	for len(keys) > 0 {
		some := keys[:min(len(keys), batchSize)]
		l.hasher.SumAll(some, fingerprints[:])
		for i := 0; selections != nil && i < len(some); i++ {
			selections[i] = selection{}
			l.selectLimit(some[i], &selections[i])
		}
		now := l.core.allowBatch(fingerprints[:len(some)], selections, out)
		for i := 0; l.top != nil && i < len(some); i++ {
			l.observe(some[i], fingerprints[i], out[i], now+int64(i))
		}
		l.core.concludeBatch(out[:len(some)])
		keys, out = keys[len(some):], out[len(some):]
	}
}

// allowBatch decides up to batchSize keys, and returns the time.
func (c *core) allowBatch(fingerprints []uint64, selections []selection, out []bool) (now int64) {
	var probes [batchSize]shard.Probe
	now = c.clock.Now()
	for i := -lookahead; i < len(fingerprints); i++ {
		if ahead := i + lookahead; ahead < len(fingerprints) {
			if probes[ahead] = c.table.Locate(fingerprints[ahead]); probes[ahead].Tagged() {
				probes[ahead].PrefetchTag()
			}
		}
		if i < 0 {
			continue
		}
		probe, isWord := probes[i], true
		if selections != nil {
			probe, isWord = c.resolve(probe, &selections[i])
		}
		if !isWord {
			out[i] = allow(probe)
			continue
		}
		r := ruleOf(probe)
		if r.plainBucket != nil {
			out[i] = r.plainBucket.allowAt(probe, now, true)
			continue
		}
		if soon := i + lookahead/2; r.hasHistory && soon < len(fingerprints) {
			probes[soon].PrefetchAnnex()
		}
		out[i] = r.quick.allowAt(probe, now, true)
	}
	return now
}

// concludeBatch is [core.conclude] for a batch.
func (c *core) concludeBatch(out []bool) {
	var admitted int64
	for _, allowed := range out {
		if allowed {
			admitted++
		}
	}
	c.counts.Add(uint8(NotDenied), admitted)
	c.counts.Add(uint8(OverLimit), int64(len(out))-admitted)
	if c.shadow.Load() {
		for i := range out {
			out[i] = true
		}
	}
}
