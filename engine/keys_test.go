package engine_test

import (
	"math"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/weir/weir/engine"
)

type pair struct{ First, Second string }

// checkKeys checks that each key has a bucket of its own, and that using it
// again allocates nothing through any verb.
func checkKeys[K comparable](t *testing.T, keys ...K) {
	t.Helper()
	lim := open(t, engine.Config[K]{Limit: parse(t, "1000/30d")})
	for _, key := range keys {
		if got := passes(lim, key, 2) + int(lim.Take(key, 0).Remaining); got != 1000 {
			t.Errorf("key %#v has %d tokens to itself, want 1000", key, got)
		}
	}
	out := make([]bool, len(keys))
	equal(t, "allocations", testing.AllocsPerRun(500, func() { // admitting, then denying
		for _, key := range keys {
			lim.Allow(key)
			lim.Take(key, 1)
		}
		lim.AllowBatch(keys, out)
	}), 0)
}

func TestKeysOfEveryKindAreDistinctAndDoNotAllocate(t *testing.T) {
	type name string
	type id uint16
	type mixed struct {
		Route  string
		Small  int8
		Client netip.Addr
	}
	long := strings.Repeat("k", 5000)
	addr := netip.MustParseAddr

	checkKeys(t, "", "\x00", "a", "A", long+"1", long+"2", "1"+long)
	checkKeys[name](t, "a", "b")
	checkKeys(t, 0, 1, -1, math.MaxInt)
	checkKeys[uint64](t, 0, 1, 1<<32, 1<<63, math.MaxUint64)
	checkKeys[int32](t, 0, -1, 1<<16)
	checkKeys[id](t, 0, 1, 256)
	checkKeys[int8](t, 0, -128, 127)
	checkKeys(t, true, false)
	checkKeys(t, [16]byte{0: 1}, [16]byte{15: 1})
	checkKeys(t, pair{"aa", "b"}, pair{"a", "ab"}, pair{"a:b", "c"}, pair{"a", "b:c"}, pair{"", "a"}, pair{"a", ""})
	checkKeys(t, mixed{"/", 1, addr("192.0.2.1")}, mixed{"/", 1, addr("192.0.2.2")}, mixed{"/", 2, addr("192.0.2.1")})
	checkKeys(t, netip.MustParsePrefix("2001:db8::/56"), netip.MustParsePrefix("2001:db8::/64"))
	checkKeys(t, netip.Addr{}, addr("0.0.0.0"), addr("::"), addr("192.0.2.1"), addr("::ffff:192.0.2.1"),
		addr("::192.0.2.1"), addr("ffff:ffff:c000:201::"), addr("0:0:c000:201::"),
		addr("2001:db8::"), addr("2001:db8::1"), addr("fe80::"), addr("fe80::%eth0"), addr("fe80::%eth1"))
}

func TestEqualKeysShareABucketWhereverTheirBytesAre(t *testing.T) {
	lim, _ := onFakeClock[pair](t, "1/h")
	lim.Allow(pair{"tenant", "route"})
	equal(t, "a copy passes", lim.Allow(pair{strings.Clone("tenant"), strings.Clone("route")}), false)
}

func TestKeysThatCollideUnderXXH64AtEverySeedAreDistinct(t *testing.T) {
	checkKeys(t, "tenant-000000042", "\x94\x58\x6d\xc9\x70\xbf\xb5\x50\x30\x30\x30\x30\xdf\x7b\xc1\x48")
}

// checkStable checks that a key keeps its bucket although nothing keeps the key.
func checkStable[K comparable](t *testing.T, key func(zone string) K) {
	t.Helper()
	lim, _ := onFakeClock[K](t, "1/h")
	var others []K // take the memory that the collected zone leaves
	passed := 0
	for i := range 10 {
		passed += passes(lim, key("wlan7"), 1)
		liveHeap()
		others = append(others, key(strconv.Itoa(i)))
	}
	equal(t, "passed", passed, 1)
	for _, other := range others {
		equal(t, "another zone passes", lim.Allow(other), true)
	}
}

func TestAZonedAddressKeepsItsBucketAcrossCollections(t *testing.T) {
	type client netip.Addr
	type flow struct {
		Route string
		Ends  [2]netip.Addr
	}
	addr := netip.MustParseAddr("fe80::1").WithZone
	checkStable(t, addr)
	checkStable(t, func(zone string) client { return client(addr(zone)) })
	checkStable(t, func(zone string) netip.AddrPort { return netip.AddrPortFrom(addr(zone), 80) })
	checkStable(t, func(zone string) flow { return flow{"/", [2]netip.Addr{1: addr(zone)}} })
	checkKeys(t, [2]netip.Addr{addr("a"), addr("")}, [2]netip.Addr{addr(""), addr("a")}, [2]netip.Addr{addr(""), addr("")})
}
