package shard

import (
	"slices"
	"testing"
	"unsafe"
)

func TestEverySizeFillsItsAllocationAndSitsOnCacheLines(t *testing.T) {
	for _, count := range bucketCounts {
		buckets := slices.Grow([]bucket(nil), count) // rounds the capacity up to the size class
		if address := uintptr(unsafe.Pointer(unsafe.SliceData(buckets))); cap(buckets) != count || address%64 != 0 {
			t.Errorf("%d buckets take the room of %d, at %#x", count, cap(buckets), address)
		}
	}
	if size := unsafe.Sizeof(segment{}); size > headerBytes {
		t.Errorf("a segment's header takes %d bytes, and is counted as %d", size, headerBytes)
	}
}

func TestEveryKeyCountGetsRoomAndFewBytes(t *testing.T) {
	table := Table{maxBuckets: maxSegmentSlots / bucketSlots}
	for keys := 0; !table.mustSplit(keys); keys++ {
		sh := shape{keys: keys, buckets: table.bucketsFor(keys)}
		if !slices.Contains(bucketCounts, sh.buckets) || capacity(sh.buckets) <= keys {
			t.Errorf("%d keys get %d buckets", keys, sh.buckets)
		}
		if keys >= 128 && sh.bytes() > 32*int64(keys) {
			t.Errorf("%d keys take %d bytes", keys, sh.bytes())
		}
	}
}
