//go:build !schedule

package lease

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/engine/prefetch"
)

// These are callers who leave, and nodes that close, with something on its way.

func TestACallerWhoLeavesTheQueueSendsOnlyItsRefund(t *testing.T) {
	atDesk(t, func(d *desk) {
		release := d.occupy()
		ctx, cancel := context.WithCancel(d.Context())
		d.ask(ctx)
		go d.amend(&Caller{Context: ctx}, d.newCall(d.target, new(prefetch.Key), prefetch.Refund, Ask{Cost: 1}))
		synctest.Wait()
		cancel()
		synctest.Wait()
		release()
		if d.next(prefetch.Refund); d.account.view.Load().round.claimed.Load() {
			d.Error("the caller has taken its round with it")
		}
	})
}

func TestARequestThatTimesOutAndThenFailsIsOneFailure(t *testing.T) {
	atDesk(t, func(d *desk) {
		release := d.occupy()
		result := d.ask(d.Context())
		time.Sleep(d.timeout / 2)
		release()
		e := d.next(prefetch.Take)
		<-result
		if e.answer(prefetch.Reply{Err: errors.New("down")}); d.Status().Failures != 1 {
			d.Errorf("%d failures, want 1", d.Status().Failures)
		}
	})
}

func TestAReplyThatIsThereAtTheTimeoutCounts(t *testing.T) {
	replied := make(chan struct{})
	close(replied)
	for range 100 { // a select picks at random
		if caller := (Caller{timer: firedTimer()}); !caller.until(replied) {
			t.Fatal("the caller timed out")
		}
	}
}

func TestABeatThatFailsAfterCloseIsTheLastAndNoOutage(t *testing.T) {
	atDesk(t, func(d *desk) {
		d.Start()
		synctest.Wait()
		d.Close()
		d.beats <- errors.New("the client is closed")
		if synctest.Wait(); d.Status().Err != nil {
			d.Errorf("the status is %v", d.Status().Err)
		}
		time.Sleep(beatInterval)
		synctest.Wait()
		select {
		case d.beats <- nil:
			d.Error("there was another beat")
			d.Close()
		default:
		}
	})
}
