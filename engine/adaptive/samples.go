package adaptive

import (
	"math"
	"time"

	"github.com/weir/weir/engine/internal/tally"
)

const (
	// leastBad is how many bad samples it takes to show an overload. Fewer may be chance.
	leastBad = 5
	// mostReadings is how long samples are kept while they are too few to judge.
	mostReadings = 10

	mostTallyBytes = 32 << 10
)

// These are the kinds of sample.
const goodSample, badSample = 0, 1

// samples are counted for ever, by each processor in a cache line of its own.
type samples struct{ counts tally.Tally }

func newSamples() *samples {
	s := new(samples)
	s.counts.Init(tally.Stripes(mostTallyBytes))
	s.counts.Spread()
	return s
}

func (s *samples) record(good bool) {
	if good {
		s.counts.Add(goodSample, 1)
	} else {
		s.counts.Add(badSample, 1)
	}
}

func (s *samples) totals() (good, bad int64) {
	sums := s.counts.Sums()
	return sums[goodSample], sums[badSample]
}

// reader's load is the share of the samples that are bad, over the share that may be.
func (s *samples) reader(tolerated float64) reader {
	judgedGood, judgedBad := s.totals()
	readings := 0
	return func(time.Time) (float64, error) {
		allGood, allBad := s.totals()
		good, bad := float64(allGood-judgedGood), float64(allBad-judgedBad)
		load := bad / (good + bad) / tolerated // NaN with no samples
		if load > 1 && bad < leastBad {
			if readings++; readings < mostReadings {
				return math.NaN(), nil
			}
			load = math.NaN()
		}
		judgedGood, judgedBad, readings = allGood, allBad, 0
		return load, nil
	}
}
