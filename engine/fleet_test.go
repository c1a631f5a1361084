package engine_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/engine"
)

func TestSettlingReachesTheWholeFleet(t *testing.T) {
	for _, algorithm := range everyAlgorithm {
		simulate(t, func(n *network) {
			nodes := n.fleet(2, "1000/d "+algorithm)
			burst := nodes[0].Limit().Burst()
			ticket := nodes[0].Reserve("key", 900)
			equal(n.T, "denied before, under "+algorithm, nodes[0].Take("key", 500).Allowed, false)
			equal(n.T, "Settle", ticket.Settle(100), nil)
			equal(n.T, "room here", nodes[0].Peek("key", 500).Allowed, true)
			equal(n.T, "room there", nodes[1].Peek("key", 0).Remaining, burst-100)

			ticket = nodes[0].Reserve("key", 0)
			equal(n.T, "Settle", ticket.Settle(10_900), nil)
			between(n.T, "the debt under "+algorithm, nodes[1].Peek("key", 1).RetryAfter, 239*time.Hour, 289*time.Hour)
		})
	}
}

func TestALeasedTicketIsRefundedOnce(t *testing.T) {
	simulate(t, func(n *network) {
		lim := n.fleet(1, "100000/10s fixed-window")[0]
		passes(lim, "key", 1000)
		soon, late := lim.Reserve("key", 10), lim.Reserve("key", 20)
		equal(n.T, "the time to refund to the lease", timed(func() { equal(n.T, "refunded", soon.Cancel(), true) }), 0)
		passes(lim, "key", 10_000)
		equal(n.T, "the time to refund to the authority", timed(func() { equal(n.T, "refunded", late.Cancel(), true) }), roundTrip)
		equal(n.T, "passed in all", passes(lim, "key", 100_000), 89_000)
	})
}

func TestACallerWhoLeavesIsNotCharged(t *testing.T) {
	simulate(t, func(n *network) {
		lim := n.node("5/d")
		ctx, cancel := context.WithTimeout(n.Context(), roundTrip*3/4)
		defer cancel()
		ticket, err := lim.Acquire(ctx, "key", 5)
		equal(n.T, "error", err, context.DeadlineExceeded)
		equal(n.T, "allowed", ticket.Allowed, false)
		time.Sleep(2 * roundTrip)
		equal(n.T, "passed", passes(lim, "key", 6), 5)
	})
}

func TestWaitersAcrossAFleetGoAtTheRate(t *testing.T) {
	for _, algorithm := range everyAlgorithm {
		for _, count := range []int{5, 400} {
			simulate(t, func(n *network) {
				limit := fmt.Sprintf("%d/s %s", count, algorithm)
				if algorithm == "leaky-bucket" {
					limit += " queue=2000"
				}
				nodes := n.fleet(3, limit)
				between(n.T, "the time for 4 seconds' worth under "+limit, timed(func() {
					equal(n.T, "passed", together(4*count, func(i int) bool {
						ticket, err := nodes[i%3].Wait(n.Context(), "key", 1)
						return err == nil && ticket.Allowed
					}), 4*count)
				}), 3*time.Second, 4700*time.Millisecond)
			})
		}
	}
}

func TestANodesWaitersGoInOrder(t *testing.T) {
	simulate(t, func(n *network) {
		lim := n.node("1/s")
		began := time.Now()
		equal(n.T, "on time", together(10, func(i int) bool {
			time.Sleep(time.Duration(i) * 10 * roundTrip)
			_, err := lim.Wait(n.Context(), "key", 1)
			return err == nil && time.Since(began).Round(10*roundTrip) == time.Duration(i)*time.Second
		}), 10)
	})
}

func TestWaitWithAnAuthorityFailsAtOnce(t *testing.T) {
	simulate(t, func(n *network) {
		lim, leaky := n.node("1/m"), n.join(engine.Config[string]{Name: "leaky", Limit: parse(t, "1/m leaky-bucket queue=1")})
		lim.Allow("key")
		leaky.Take("full", 2)
		leaky.Take("slow", 1)
		ctx, cancel := context.WithTimeout(n.Context(), 30*time.Second)
		defer cancel()
		fails := func(lim *engine.Limiter[string], key string, cost int64, want error) {
			t.Helper()
			between(n.T, "time", timed(func() {
				ticket, err := lim.Wait(ctx, key, cost)
				equal(n.T, "allowed", ticket.Allowed, false)
				equal(n.T, "error", err, want)
			}), 0, 2*roundTrip)
		}
		fails(lim, "key", 1, engine.ErrDeadline)
		fails(lim, "key", 2, engine.ErrNeverFits)
		fails(lim, "key", -1, engine.ErrNegativeCost)
		fails(leaky, "full", 1, engine.ErrQueueFull)
		fails(leaky, "slow", 1, engine.ErrDeadline)

		var patient sync.WaitGroup
		patient.Go(func() { must(lim.Wait(n.Context(), "key", 1)) })
		time.Sleep(time.Second)
		fails(lim, "key", 1, engine.ErrDeadline)
		patient.Wait()
	})
}

func TestACrowdThatHangsUpDoesNotLockTheFleetOut(t *testing.T) {
	for _, algorithm := range []string{"token-bucket", "fixed-window", "sliding-log"} {
		simulate(t, func(n *network) {
			nodes := n.fleet(2, "1/m "+algorithm)
			nodes[0].Allow("key")
			ctx, cancel := context.WithCancel(n.Context())
			time.AfterFunc(time.Second, cancel)
			equal(n.T, "cancelled", together(1000, func(int) bool {
				_, err := nodes[0].Wait(ctx, "key", 1)
				return errors.Is(err, context.Canceled)
			}), 1000)
			time.Sleep(time.Second)
			between(n.T, "the next one's wait under "+algorithm, nodes[1].Take("key", 1).RetryAfter, 0, time.Minute)
		})
	}
}

func TestAWaiterWakesForARaiseOrAReset(t *testing.T) {
	for name, change := range map[string]func(*engine.Limiter[string]){
		"raise":     func(lim *engine.Limiter[string]) { equal(t, "SetLimit", lim.SetLimit(parse(t, "10/s")), nil) },
		"unlimited": func(lim *engine.Limiter[string]) { equal(t, "SetLimit", lim.SetLimit(engine.Unlimited()), nil) },
		"reset":     func(lim *engine.Limiter[string]) { lim.Reset("key") },
	} {
		simulate(t, func(n *network) {
			lim := n.node("1/h")
			lim.Allow("key")
			time.AfterFunc(time.Second, func() { change(lim) })
			between(n.T, "the wait, with a "+name, timed(func() { must(lim.Wait(n.Context(), "key", 1)) }), time.Second, time.Second+5*roundTrip)
		})
	}
}

func TestAcquireWaitsOutTheFleetsQueue(t *testing.T) {
	simulate(t, func(n *network) {
		nodes := n.fleet(2, "10/s leaky-bucket")
		between(n.T, "time", timed(func() {
			equal(n.T, "passed", together(20, func(i int) bool { return must(nodes[i%2].Acquire(n.Context(), "key", 1)).Allowed }), 11)
		}), time.Second, time.Second+3*roundTrip)
	})
}

func TestALiveChangeKeepsUsageAndDropsLeases(t *testing.T) {
	simulate(t, func(n *network) {
		lim := n.fleet(1, "100000/10s fixed-window")[0]
		passes(lim, "key", 1000)
		passes(lim, "quiet", 3)
		equal(n.T, "SetLimit", lim.SetLimit(parse(t, "5/10s fixed-window")), nil)
		equal(n.T, "passed on the busy key", passes(lim, "key", 10), 0)
		equal(n.T, "passed on the quiet one", passes(lim, "quiet", 10), 2)
		equal(n.T, "SetLimit", lim.SetLimit(parse(t, "7/10s fixed-window")), nil)
		equal(n.T, "passed after a raise", passes(lim, "quiet", 10), 2)

		n.requests.Store(0)
		equal(n.T, "SetLimit", lim.SetLimit(engine.Unlimited()), nil)
		equal(n.T, "unlimited", passes(lim, "key", 10), 10)
		equal(n.T, "SetLimit", lim.SetLimit(parse(t, "0/s")), nil)
		equal(n.T, "closed", lim.Take("key", 1).Reason, engine.NeverFits)
		equal(n.T, "requests for those", n.requests.Load(), 0)
	})
}

func TestAKeyTakesItsUsageToAnotherPlan(t *testing.T) {
	simulate(t, func(n *network) {
		planOf := map[string]string{"paying": "pro"}
		cfg := engine.Config[string]{
			Limit: parse(t, "2/d"), Plans: map[string]engine.Limit{"pro": parse(t, "5/d")},
			Plan: func(key string) string { return planOf[key] },
		}
		a, b := n.join(cfg), n.join(cfg)
		equal(n.T, "on the plan", passes(a, "paying", 3)+passes(b, "paying", 3), 5)
		equal(n.T, "on none", passes(a, "free", 3)+passes(b, "free", 3), 2)
		planOf["free"] = "pro"
		equal(n.T, "upgraded", passes(a, "free", 5), 3)
		equal(n.T, "SetPlans", a.SetPlans(map[string]engine.Limit{"pro": parse(t, "6/d")}), nil)
		equal(n.T, "raised", passes(a, "paying", 5), 1)
	})
}

func TestLayersMixLocalAndSharedLimits(t *testing.T) {
	simulate(t, func(n *network) {
		self, everyone := func(key string) string { return key }, func(string) string { return "" }
		var gates [2]*engine.Layers[string]
		var user, global *engine.Limiter[string]
		for i := range gates {
			local := open(n.T, engine.Config[string]{Name: "local", Limit: parse(t, "2/h")})
			user = n.join(engine.Config[string]{Name: "user", Limit: parse(t, "3/h")})
			global = n.join(engine.Config[string]{Name: "global", Limit: parse(t, "5/d")})
			roomy := n.join(engine.Config[string]{Name: "roomy", Limit: parse(t, "100/d")})
			gates[i] = must(engine.NewLayers(engine.By(local, self), engine.By(roomy, self), engine.By(roomy, everyone), engine.By(user, self), engine.By(global, everyone)))
		}
		equal(n.T, "one user's flood", together(100, func(i int) bool { return gates[i%2].Allow("ann") }), 3)
		equal(n.T, "what is left for everyone", global.Peek("", 0).Remaining, 2)

		ticket := must(gates[0].Acquire(n.Context(), "bob", 2))
		equal(n.T, "who has least left", ticket.Name, "local")
		refused := must(gates[1].Acquire(n.Context(), "cy", 1))
		equal(n.T, "who refused", refused.Name, "global")
		equal(n.T, "the refused user's room", user.Peek("cy", 0).Remaining, 3)
		equal(n.T, "the longest wait", must(gates[1].Acquire(n.Context(), "bob", 2)).Name, "global")

		equal(n.T, "Settle", ticket.Settle(1), nil)
		equal(n.T, "the user's room", user.Peek("bob", 0).Remaining, 2)
		equal(n.T, "passed with the refund", gates[0].Allow("bob"), true)
	})
}

func TestTopKeysSeeSharedDecisions(t *testing.T) {
	simulate(t, func(n *network) {
		lim := n.join(engine.Config[string]{Limit: parse(t, "2/h"), TopKeys: true})
		passes(lim, "key", 5)
		lim.AllowBatch([]string{"key"}, make([]bool, 1))
		equal(n.T, "requests", lim.Hottest(1)[0].Count, 6)
		equal(n.T, "denials", lim.MostDenied(1)[0].Count, 4)
	})
}
