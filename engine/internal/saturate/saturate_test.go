package saturate_test

import (
	"math"
	"testing"

	"github.com/weir/weir/engine/internal/saturate"
)

const most = math.MaxInt64

func TestScalingRoundsEachWayAndStopsAtTheLargestInt64(t *testing.T) {
	for _, c := range []struct{ x, numerator, denominator, down, up int64 }{
		{6, 4, 3, 8, 8},
		{7, 4, 3, 9, 10},
		{most, most - 1, most, most - 1, most - 1},
		{most - 1, most, most - 2, most, most},
		{most, 2, 1, most, most},
		{most, most, 1, most, most},
		{1, 1, 0, most, most},
	} {
		down, up := saturate.ScaleDown(c.x, c.numerator, c.denominator), saturate.ScaleUp(uint64(c.x), uint64(c.numerator), uint64(c.denominator))
		if down != c.down || up != uint64(c.up) {
			t.Errorf("%+v: got %d and %d", c, down, up)
		}
	}
}

func TestAWaitEndsByTheLargestTime(t *testing.T) {
	if soon, never := saturate.After(5, 2), saturate.After(5, most-4); soon != 7 || never != most {
		t.Errorf("got %d and %d", soon, never)
	}
}
