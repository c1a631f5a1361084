//go:build schedule

package lease

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/weir/weir/fuzz/schedule"
)

// queueProgram has each pusher push a chain of that many jobs, while one sender works until
// it retires. Others, stuck on their round trips, keep some of the places.
func queueProgram(stuck int32, chains ...int) schedule.Program {
	return func() (threads []func(), check func() error) {
		q := &queue{send: func() {}}
		q.roundTrip.Store(maxSenders * spacing)
		q.senders.Store(stuck + 1)
		var sent []*job
		work := func() {
			for batch := q.pop(nil); batch != nil; batch = q.pop(nil) {
				sent = append(sent, batch...)
			}
		}
		threads = append(threads, work)
		var pushed [][]*job
		for _, length := range chains {
			chain := []*job{{}}
			for len(chain) < length {
				chain = append(chain, &job{next: chain[len(chain)-1]})
			}
			pushed, threads = append(pushed, chain), append(threads, func() { q.pushAll(chain[length-1], chain[0]) })
		}
		return threads, func() error {
			if senders := q.senders.Load(); senders > maxSenders || senders < stuck {
				return fmt.Errorf("%d senders, of which %d are stuck", senders, stuck)
			}
			for range q.senders.Load() - stuck { // those who were hired
				work()
			}
			if senders := q.senders.Load(); senders != stuck {
				return fmt.Errorf("%d senders are counted once all but %d have retired", senders, stuck)
			}
			return sentOnceInOrder(pushed, sent)
		}
	}
}

func sentOnceInOrder(chains [][]*job, sent []*job) error {
	for _, chain := range chains {
		at := slices.Index(sent, chain[0])
		if at < 0 || !slices.Equal(sent[at:min(at+len(chain), len(sent))], chain) {
			return errors.New("jobs were left without a sender, lost or reordered")
		}
	}
	if want := len(slices.Concat(chains...)); len(sent) != want {
		return fmt.Errorf("%d jobs were sent, want %d", len(sent), want)
	}
	return nil
}

func TestScheduledQueue(t *testing.T) {
	for _, race := range []struct {
		name    string
		program schedule.Program
	}{
		{"pushes against the retiring of the only free sender", queueProgram(maxSenders-1, 1, 1)},
		{"pushers hire for the last place", queueProgram(maxSenders-2, 1, 1, 1)},
		{"chains against each other", queueProgram(0, 2, 3)},
	} {
		t.Run(race.name, func(t *testing.T) { explore(t, 3, race.program) })
	}
}

func TestScheduledSenderRetiresAsAnotherIsHired(t *testing.T) {
	explore(t, 3, func() ([]func(), func() error) {
		q := new(queue)
		q.hire()
		return []func(){func() { q.pop(nil) }, func() { q.hire() }}, func() error {
			if senders := q.senders.Load(); senders != 1 {
				return fmt.Errorf("%d senders are counted, want 1", senders)
			}
			return nil
		}
	})
}
