package fuzz

import (
	"math/rand/v2"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine"
)

// A featureSet selects the operations that a run adds to requests and pauses. Runs with few
// features keep the preconditions of the two-sided checks, and give short failing histories.
type featureSet uint16

const (
	withRefunds featureSet = 1 << iota
	withOverages
	withTicketCopies
	withResets
	withReservations
	withWaiters
	withSetLimit
	withPlans
	withLimitFunc
	withLayers
	withRestarts
	withOtherKeys
	withAllFeatures featureSet = 1<<iota - 1
)

var seedFeatureSets = []featureSet{
	withResets | withLayers | withRestarts | withOtherKeys,
	withRefunds,
	withRefunds | withTicketCopies,
	withRefunds | withResets,
	withOverages,
	withRefunds | withReservations | withWaiters,
	withSetLimit,
	withPlans,
	withLimitFunc | withRestarts | withOtherKeys,
	withRefunds | withOverages | withSetLimit | withLimitFunc,
	withAllFeatures &^ withOtherKeys,
	withAllFeatures,
}

func FuzzAccounting(f *testing.F) {
	fuzzAccounting(f, 3, func(*script) accountingTarget {
		return accountingTarget{features: withAllFeatures, newLimiter: engine.New[int64]}
	})
}

func FuzzAccountingAtCap(f *testing.F) {
	fuzzAccounting(f, 1, func(s *script) accountingTarget {
		cfg := oneOf(s, engine.Config[int64]{}, engine.Config[int64]{SketchOnly: true}, engine.Config[int64]{WhenFull: engine.DenyNewKeys})
		cfg.MaxBytes = 32<<10 + s.magnitude(14)
		// A decision of layers does not tell which layer was approximate, and a waiter in the
		// sketch polls, so the date of its charge is unknown.
		features := withAllFeatures &^ (withLayers | withWaiters)
		if cfg.SketchOnly {
			features &^= withPlans | withLimitFunc // one sketch holds one limit
		}
		if cfg.WhenFull == engine.DenyNewKeys {
			features &^= withRestarts // Restore fails if a full table's keys do not fit again
		}
		return accountingTarget{config: cfg, capped: true, features: features, newLimiter: engine.New[int64]}
	})
}

// fuzzAccounting seeds the corpus with scriptCount scripts for each feature set and family.
func fuzzAccounting(f *testing.F, scriptCount int, pickTarget func(*script) accountingTarget) {
	const scriptBytes = 500
	random := rand.New(rand.NewPCG(3, 3))
	for _, features := range seedFeatureSets {
		for familyIndex := range len(families) * scriptCount {
			f.Add(uint16(features), uint8(familyIndex%len(families)), randomScript(random, scriptBytes))
		}
	}
	f.Fuzz(func(t *testing.T, features uint16, familyIndex uint8, choices []byte) {
		cryptotest.SetGlobalRandom(t, 1)
		choices = choices[:min(len(choices), 4*scriptBytes)] // the oracle takes quadratic time
		s := (*script)(&choices)
		target := pickTarget(s)
		target.features &= featureSet(features)
		limits := pickLimitPool(s, families[int(familyIndex)%len(families)])
		startTime := pickStart(t, limits[0], s)
		synctest.Test(t, func(t *testing.T) {
			driver := newAccountingDriver(t, target, limits, startTime, s)
			for s.more() {
				driver.runStep()
			}
		})
	})
}

// pickLimitPool returns the limits of one run, the first of which counts usage. The pool is
// small, so that keys return to former limits.
func pickLimitPool(s *script, first family) []engine.Limit {
	base := pickSmallRecipe(s, first)
	limits := []engine.Limit{base.limit()}
	for range oneOf(s, 1, 2, 3, 5, 14) {
		next := base
		switch s.below(8) {
		case 0, 1, 2:
			next.count = pickSmallCount(s)
			if next.family.name == tokenBuckets.name {
				next.option = next.count
			}
		case 3:
			next = pickSmallRecipe(s, base.family)
		case 4, 5:
			next = pickSmallRecipe(s, oneOf(s, families...))
		case 6:
			next.family, next.count = oneOf(s, base.family, tokenBuckets), 0
		case 7:
			next.family = noLimit
		}
		limits = append(limits, next.limit())
	}
	return limits
}

func pickSmallCount(s *script) int64 { return oneOf(s, 1+s.below(8), 10, 100, 1+s.below(250), 1000) }

// pickSmallRecipe returns numbers for which the engine's arithmetic is exact.
func pickSmallRecipe(s *script, f family) recipe {
	n := numbers{count: pickSmallCount(s), period: oneOf(s, time.Second, 7*time.Second, time.Minute, time.Minute, time.Hour)}
	switch f.name {
	case calendars.name:
		// The indexes in oddDays of UTC, New York and Lord Howe, where every day has one midnight.
		n.period, n.option = oneOf(s, day, month), oneOf[int64](s, 0, 1, 9)
	case slidingWindows.name:
		n.option = oneOf[int64](s, 1, 4, 60)
	default:
		n.option = oneOf(s, n.count, n.count, pickSmallCount(s))
	}
	return recipe{f, n}
}
