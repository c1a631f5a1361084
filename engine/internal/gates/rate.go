package gates

import (
	"math"

	"github.com/weir/weir/engine"
)

// PerSecond returns a limit's rate, which is infinite if it is unlimited.
func PerSecond(limit engine.Limit) float64 {
	if limit == engine.Unlimited() {
		return math.Inf(1)
	}
	return float64(limit.Count()) / limit.Period().Seconds()
}
