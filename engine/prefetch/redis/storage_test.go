package redis_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/prefetch"
	"github.com/weir/weir/fuzz/redistest"
)

func TestAClientKeyIsOneRedisKeyThatHidesItsText(t *testing.T) {
	t.Parallel()
	r, clients := newRig(t), []string{"secret-one", "secret-two"}
	for _, algorithm := range algorithms {
		lim := limiter(t, r, "100/m "+algorithm)
		for _, client := range clients {
			equal(t, "passed", passes(lim, client, 2), 2)
			r.clock.Advance(time.Second)
		}
	}
	want := []string{redisKey(clients[0]), redisKey(clients[1]), "weir:api:nodes"}
	redistest.Await(t, "a heartbeat", func() bool { return r.client.Exists(t.Context(), want[2]).Val() == 1 })
	equal(t, "keys", fmt.Sprint(slices.Sorted(slices.Values(r.client.Keys(t.Context(), "*").Val()))), fmt.Sprint(slices.Sorted(slices.Values(want))))
	for _, key := range want[:2] {
		equal(t, "a client's text is stored", strings.Contains(fmt.Sprint(r.client.HGetAll(t.Context(), key).Val()), "secret"), false)
	}
}

func TestALongLogStaysBoundedAndErrsStrictByAStep(t *testing.T) {
	redistest.SkipIfShort(t)
	t.Parallel()
	const many, count, period = 4096, 1_000_000, 4096 * time.Second
	r := newRig(t)
	limit := &prefetch.Limit{Algorithm: prefetch.SlidingLog, Count: count, Period: period, Burst: count}
	var times []time.Time
	charge := func(calls int, apart time.Duration) {
		for range calls {
			r.clock.Advance(apart)
			exchange(t, r, take(limit, "key", 1))
			times = append(times, r.clock.Now())
		}
	}
	// The worst case: the entries that are kept exactly, and then one for every step.
	charge(many, time.Microsecond)
	charge(5119, 800*time.Millisecond)
	fields := r.client.HLen(t.Context(), redisKey("key")).Val()
	if t.Logf("%d charges take %d fields", len(times), fields); fields > 2*many+2 {
		t.Fail()
	}

	within := func(span time.Duration) int64 {
		return int64(len(times) - sort.Search(len(times), func(i int) bool { return r.clock.Now().Sub(times[i]) < span }))
	}
	look := take(limit, "key", 0)
	look.Verb = prefetch.Peek
	for within(2*period) > 0 {
		held, least, most := count-exchange(t, r, look)[0].Remaining, within(period), within(period+period/many)
		if held < least || held > most {
			t.Fatalf("at %v it holds %d, want %d to %d", r.clock.Now(), held, least, most)
		}
		r.clock.Advance(17_130 * time.Millisecond)
	}
	equal(t, "fields once all has expired", r.client.HLen(t.Context(), redisKey("key")).Val(), 1)
}

func TestNoFieldOutlivesItsEntry(t *testing.T) {
	t.Parallel()
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	var limiters []*engine.Limiter[string]
	for _, limit := range []string{"40/m", "40/m fixed-window", "40/m sliding-window", "40/m sliding-log", "90/2m sliding-log", "40/m sliding-counter"} {
		limiters = append(limiters, limiter(t, r, limit))
	}
	lim, tickets, longest := limiters[0], make([]engine.Ticket, 8), 0
	for step := range 1500 {
		switch ticket := &tickets[random.IntN(len(tickets))]; random.IntN(16) {
		case 0:
			lim = limiters[random.IntN(len(limiters))]
		case 1:
			r.clock.Advance(time.Duration(random.IntN(90)) * time.Second)
		case 2, 3, 4:
			ticket.Cancel()
		case 5:
			_ = ticket.Settle(random.Int64N(20)) // it may not be held
		case 6:
			lim.Peek("key", 1)
		default:
			r.clock.Advance(time.Duration(random.IntN(4)) * time.Second)
			*ticket = lim.Reserve("key", 1+random.Int64N(3))
		}
		record := r.client.HGetAll(t.Context(), redisKey("key")).Val()
		equal(t, fmt.Sprint("fields after step ", step), fmt.Sprint(slices.Sorted(maps.Keys(record))), fmt.Sprint(fieldsInUse(record)))
		longest = max(longest, len(record))
	}
	for _, lim := range limiters {
		must(t, lim.Stats().Authority.Err)
	}
	equal(t, "some record had ten fields", longest >= 10, true)
}

// fieldsInUse returns a record's ledgers, and the entries that they name.
func fieldsInUse(record map[string]string) (fields []string) {
	for _, name := range []string{"a", "b"} {
		ledger := []byte(record[name])
		if len(ledger) == 0 {
			continue
		}
		number := func(i int) int { return int(math.Float64frombits(binary.LittleEndian.Uint64(ledger[2+8*i:]))) }
		if fields = append(fields, name); ledger[1] == 2 { // a window
			for i, last, side := number(3), number(4), number(6); i <= last; i++ {
				fields = append(fields, fmt.Sprintf("%c%d", "xy"[side], i))
			}
		}
	}
	if _, hasAccount := record["c"]; hasAccount {
		fields = append(fields, "c")
	}
	slices.Sort(fields)
	return fields
}
