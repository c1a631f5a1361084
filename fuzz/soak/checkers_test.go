package soak_test

import (
	"testing"
	"time"
)

// turn is the time in which the strict limit gains a token, rounded up.
const turn = period/strict + 1

func strictFromZero() *terms { return &terms{eras: []era{{count: strict}}} }

func at(when instant, cost int64) grant { return grant{when, when, cost} }

func fullest(c ceiling, grants ...grant) (most float64) {
	for _, g := range grants {
		most = max(most, c.add(g))
	}
	return most
}

func TestCeilingsTellTheLimitFromOneMore(t *testing.T) {
	const s, burst = time.Second, 10
	raised, lost := strictFromZero(), strictFromZero()
	raised.begin(5*s, lax, 0)
	lost.begin(5*s+period/4, strict, 1)
	// The bucket is kept empty for longer than the ceiling keeps its grants.
	drained := []grant{at(s, burst)}
	for i := range instant(4 * keptGrants) {
		drained = append(drained, at(s+(i+1)*turn, 1))
	}
	bucket := func(terms *terms, lifetime time.Duration) func() ceiling {
		return func() ceiling { return &bucketCeiling{terms: terms, burst: burst, lifetime: lifetime} }
	}
	window := func(terms *terms, slides bool) func() ceiling {
		return func() ceiling { return &windowCeiling{terms: terms, slides: slides} }
	}
	for name, c := range map[string]struct {
		ceiling func() ceiling
		full    []grant
	}{
		"a burst after a quiet time":  {bucket(strictFromZero(), 0), []grant{at(s, 1), at(100*s, burst)}},
		"a bucket that is kept empty": {bucket(strictFromZero(), 0), drained},
		"calls that overlap":          {bucket(strictFromZero(), 0), []grant{at(s+turn, burst-1), {s, s + turn, 2}}},
		"a lease":                     {bucket(strictFromZero(), period), []grant{at(s, burst+strict)}},
		"a rate that was raised":      {bucket(raised, 0), []grant{{5*s - period, 5*s + period, burst + strict + lax}}},
		"a bucket that was lost":      {bucket(lost, 0), []grant{{5 * s, 5*s + period, 2*burst + strict}}},
		"a window's edge":             {window(strictFromZero(), false), []grant{at(s-turn, strict), at(s+turn, 1), at(s+period-turn, strict-1)}},
		"a window that slides":        {window(strictFromZero(), true), []grant{at(s-period, strict), at(s+turn, 1), at(s+period, strict-1)}},
		"a count that was raised":     {window(raised, true), []grant{at(5*s-turn, strict), at(5*s+turn, lax-strict)}},
		"a window that was lost":      {window(lost, false), []grant{at(5*s+turn, strict), at(5*s+period/2, strict)}},
	} {
		if got := fullest(c.ceiling(), c.full...); got > 1 {
			t.Errorf("%s: the limit itself is %v full", name, got)
		}
		if got := fullest(c.ceiling(), append(c.full, at(c.full[len(c.full)-1].after, 1))...); got <= 1 {
			t.Errorf("%s: one more is only %v full", name, got)
		}
	}
}

func TestAFloorJudgesByWhatWasAskedWithinTheRate(t *testing.T) {
	for name, c := range map[string]struct {
		gap        time.Duration
		grantEvery int
		passes     bool
	}{
		"a busy key at its rate":       {turn / 4, 4, true},
		"a busy key at a third of it":  {turn / 4, 12, false},
		"a quiet key, always admitted": {10 * turn, 1, true},
		"a quiet key, mostly denied":   {10 * turn, 3, false},
	} {
		f, served, ended := floor{terms: strictFromZero()}, 0.0, false
		for call := 1; !ended; call++ {
			served, ended = f.add(instant(call)*c.gap, 1, int64(1-min(call%c.grantEvery, 1)))
		}
		if served >= leastServed != c.passes {
			t.Errorf("%s: %v was served", name, served)
		}
	}
}

func TestATrendShowsALeakAndNotASpike(t *testing.T) {
	var spiky, leaking []float64
	for i := range 90 {
		spiky, leaking = append(spiky, 100), append(leaking, 100+float64(i)/5)
	}
	spiky[80], spiky[89] = 1000, 1000
	if allowed := (tolerance{share: 0.05, amount: 2}); !allowed.allows(trendOf(spiky)) || allowed.allows(trendOf(leaking)) {
		t.Errorf("spikes are %v, and a leak is %v", trendOf(spiky), trendOf(leaking))
	}
}
