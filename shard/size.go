package shard

import "slices"

const (
	minSegmentSlots = 2 * bucketSlots
	maxSegmentSlots = 2048

	// A segment is built at least this full, which holds a key to 31 bytes...
	minLoadPercent = 52
	// ...and rebuilt when it is this full, while five keys in six are still in
	// their home bucket.
	maxLoadPercent = 81
	// A segment of the largest size splits rather than start out fuller than this.
	splitLoadPercent = 65
)

// bucketCounts lists the sizes that a segment may have. Each fills one of the
// allocator's size classes exactly, so that the budget counts real bytes and
// buckets sit on cache lines.
var bucketCounts = []int{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 16, 18, 20, 22, 24, 28, 32, 36, 42, 48, 54, 64,
	76, 84, 96, 108, 128, 148, 160, 170, 192, 212, 224, 256, 288, 320, 340, 384, 426, 448, 512,
}

// A shape is the plan for a segment.
type shape struct {
	keys    int // to be copied into it
	buckets int // 0 for no segment
	tagged  bool
}

func (sh shape) bytes() int64 {
	if sh.buckets == 0 {
		return 0
	}
	return headerBytes + int64(sh.buckets)*bucketBytes + int64(oneIf(sh.tagged))*tagBytes(sh.buckets)
}

// capacity returns how many keys a segment may hold.
func capacity(buckets int) int {
	return buckets * bucketSlots * maxLoadPercent / 100
}

// roundDownBuckets returns the largest size up to buckets, or the smallest size.
func roundDownBuckets(buckets int) int {
	above, _ := slices.BinarySearch(bucketCounts, buckets+1)
	return bucketCounts[max(above-1, 0)]
}

// bucketsFor returns a size, up to the largest, that suits that many keys and
// has room for another.
func (t *Table) bucketsFor(keys int) int {
	buckets := roundDownBuckets(keys * 100 / (minLoadPercent * bucketSlots))
	if capacity(buckets) <= keys {
		buckets++ // only the smallest sizes get here, and they are consecutive
	}
	return min(buckets, t.maxBuckets)
}

func (t *Table) mustSplit(keys int) bool {
	return keys*100 > t.maxBuckets*bucketSlots*splitLoadPercent
}
