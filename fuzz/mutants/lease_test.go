package mutants

var leaseMutants = []mutant{
	{
		"a spender swaps from the position that it read", "account.go",
		"a.spent.CompareAndSwap(spent, to)", "a.spent.Swap(to) >= 0",
		scheduledLease("TestScheduledAccount/three spenders for two tokens"),
	},
	{
		"the spender whose swap skips tokens accounts for them", "account.go",
		"if first != spent {", "if false {",
		scheduledLease("TestScheduledAccount/two spenders skip a lease that has run out"),
	},
	{
		"a view serves only its own limit", "account.go",
		"if v.limit != limit {", "if false {",
		plain(leaseDir, "TestAReplyUnderANewLimitHandsBackTheOldOnesLease"),
	},
	{
		"a denial reads the view again", "account.go",
		"if a.view.Load() == v {", "if true {",
		scheduledLease("TestScheduledAccount/a spender whose view is used up finds the next"),
	},
	{
		"a caller who is denied waits for the fetch that is on its way", "ask.go",
		"caller.until(r.ended)", "_ = r",
		plain(leaseDir, "TestADenialThatOvertakesALeaseWaitsForIt"),
	},
	{
		"a caller who is denied waits for no round that has not begun", "ask.go",
		"; r.claimed.Load() {", "; true {",
		plain(leaseDir, "TestADenialThatFollowsTheFetchWaitsForNothing"),
	},
	{
		"a follower waits for no round that has not begun", "ask.go",
		"!v.round.claimed.Load() || ", "",
		scheduledLease("TestScheduledFollowerWaitsOnlyForARoundThatHasBegun"),
	},
	{
		"a follower stops counting as it leaves", "ask.go",
		"defer a.waiting.Sub(cost)", "",
		scheduledLease("TestScheduledFollowersWhoLeaveAreNoLongerCounted"),
	},
	{
		"a follower joins the crowd in one step", "ask.go",
		"crowd := a.waiting.Add(cost)", "crowd := a.waiting.Load() + cost; a.waiting.Store(crowd)",
		scheduledLease("TestScheduledFollowersWhoLeaveAreNoLongerCounted"),
	},
	{
		"only the caller who claims a round leads it", "ask.go",
		"; r.claim() {", "; r.claim() || true {",
		plain(leaseDir, "TestADenialThatOvertakesALeaseWaitsForIt"),
	},
	{
		"a denial looks at the leases again", "ask.go",
		"a.decide(n, c.limit, c.ask, now, out)", "",
		plain(leaseDir, "TestACallerWhoIsDeniedSpendsTheLeaseThatTookTheLastTokens"),
	},
	{
		"an answer counts no other limit's leases", "ask.go",
		"r.RetryAfter == 0 && v.limit == c.limit", "r.RetryAfter == 0 && true",
		plain(leaseDir, "TestAnAnswerCountsNoLeaseOfAnotherLimit"),
	},
	{
		"a batch's calls stay with one sender", "batch.go",
		"c.next.joined = true", "",
		plain(leaseDir, "TestABatchIsOneExchange"),
	},
	{
		"a request that is withdrawn after its reply is refunded", "call.go",
		"!p.stage.CompareAndSwap(timedOut, cancelled)", "p.stage.Swap(cancelled) > cancelled",
		scheduledLease("TestScheduledCallerWhoLeavesIsAnsweredOrRefundedOnce/it times out, and is denied"),
	},
	{
		"a request is withdrawn in one step", "call.go",
		"!p.stage.CompareAndSwap(timedOut, cancelled)", "func() bool { s := p.stage.Load(); p.stage.Store(cancelled); return s != timedOut }()",
		scheduledLease("TestScheduledCallerWhoLeavesIsAnsweredOrRefundedOnce/it times out, and is denied"),
	},
	{
		"a refund reads the position before it checks the lease", "grant.go",
		"a.spent.CompareAndSwap(spent, spent-uint64(units))", "spent = a.spent.Load(); a.spent.CompareAndSwap(spent, spent-uint64(units))",
		scheduledLease("TestScheduledAccount/a refund against the end of its window"),
	},
	{
		"a refund swaps from the position that it read", "grant.go",
		"a.spent.CompareAndSwap(spent, spent-uint64(units))", "a.spent.Swap(spent-uint64(units)) >= 0",
		scheduledLease("TestScheduledAccount/a refund against spenders"),
	},
	{
		"a refund goes to no lease that the view has forgotten", "grant.go",
		"g != v.older && g != v.newer", "v == nil",
		scheduledLease("TestScheduledAccount/a refund to a lease that the view has forgotten"),
	},
	{
		"a refund goes to no lease that has lapsed", "grant.go",
		" || g.node.clock.Now() >= g.deadline", "",
		scheduledLease("TestScheduledAccount/a refund against the end of its window"),
	},
	{
		"each refund of a grant counts the ones before", "grant.go",
		"g.refunded.Add(units)-units", "g.refunded.Swap(g.refunded.Load()+units)",
		scheduledLease("TestScheduledRefundsOfOneGrantCountEachOther"),
	},
	{
		"a debt spends no other limit's leases", "grant.go",
		"; v.limit == limit {", "; true {",
		plain(leaseDir, "TestADebtSpendsNoLeaseOfAnotherLimit"),
	},
	{
		"a reset waits for the bookings before it", "grant.go",
		"!behind.until(closed)", "closed == nil",
		plain("engine", "TestAWaiterWhoBooksDuringAResetIsChargedOnce/the reset overtakes the booking"),
	},
	{
		"a failure is noted under the lock", "health.go",
		"h.mu.Lock()\n\tbegins := h.err == nil", "begins := h.err == nil; h.mu.Lock()",
		detected(leaseDir, "TestLocksGuardWhatIsNotAtomic/health"),
	},
	{
		"a recovery is noted under the lock", "health.go",
		"h.mu.Lock()\n\tbegan, ends := h.since, h.err", "err := h.err; h.mu.Lock(); began, ends := h.since, err",
		detected(leaseDir, "TestLocksGuardWhatIsNotAtomic/health"),
	},
	{
		"the status is read under the lock", "health.go",
		"defer h.mu.Unlock()", "h.mu.Unlock()",
		detected(leaseDir, "TestLocksGuardWhatIsNotAtomic/health"),
	},
	{
		"a deadline counts from when the fetch was sent", "lapse.go",
		"c.sent + life", "n.clock.Now() + life",
		plain(leaseDir, "TestALeaseAgesOnItsWay"),
	},
	{
		"a window's lease ends with it", "lapse.go",
		"life = min(life, int64(c.reply.ResetAfter))", "",
		plain(leaseDir, "TestAWindowsLeaseEndsWithIt"),
	},
	{
		"skipped tokens are added in one step", "lapse.go",
		"g.unspent.Add(distance(from, g.end))", "g.unspent.Store(g.unspent.Load() + distance(from, g.end))",
		scheduledLease("TestScheduledSkipsAgainstAHandBack"),
	},
	{
		"a timer holds the lock", "lapse.go",
		"defer a.mu.Unlock()", "a.mu.Unlock()",
		scheduledLease("TestScheduledLock/a timer against a new lease"),
	},
	{
		"a timer swaps from the position that it read", "lapse.go",
		"a.spent.CompareAndSwap(spent, first)", "a.spent.Swap(first) >= 0",
		scheduledLease("TestScheduledAccount/a token is spent or handed back"),
	},
	{
		"a hand-back takes the skipped tokens in one step", "lapse.go",
		"g.refund(g.unspent.Swap(0))", "g.refund(g.unspent.Load()); g.unspent.Store(0)",
		scheduledLease("TestScheduledSkipsAgainstAHandBack"),
	},
	{
		"skipped tokens leave the demand in one step", "lapse.go",
		"a.unleased.Sub(distance(from, to))", "a.unleased.Store(a.unleased.Load() - distance(from, to))",
		scheduledLease("TestScheduledSkipsAgainstAHandBack"),
	},
	{
		"a fetch is sized under the lock", "demand.go",
		"defer a.mu.Unlock()", "a.mu.Unlock()",
		detected(leaseDir, "TestLocksGuardWhatIsNotAtomic/account"),
	},
	{
		"an amendment is counted before its account is looked for", "learn.go",
		"n.amendments(c.fingerprint).Inc()", "defer n.amendments(c.fingerprint).Inc()",
		scheduledLease("TestScheduledLock/a refund against the denial that it overtook"),
	},
	{
		"a reply replaces the view under the lock", "learn.go",
		"a.publish(&v, c.round)\n\ta.mu.Unlock()", "a.mu.Unlock(); a.publish(&v, c.round)",
		scheduledLease("TestScheduledLock/a reply against a round that is given up"),
	},
	{
		"an amendment ends the trust in a balance", "learn.go",
		"v.trustedUntil, v.pollAt = 0, 0", "v.pollAt = 0",
		scheduledLease("TestScheduledLock/a denial against the refund that overtook it"),
	},
	{
		"a reset drops the leases", "learn.go",
		"if c.verb == prefetch.Reset {", "if c.verb == prefetch.Reset && false {",
		scheduledLease("TestScheduledLock/a round is given up against a reset"),
	},
	{
		"an amendment's balance serves only its own limit", "learn.go",
		" && v.limit == c.limit", "",
		plain(leaseDir, "TestARefundUnderAnotherLimitLeavesTheBalance"),
	},
	{
		"an account outlasts a fetch that is begun from it", "learn.go",
		"v.cutOffUntil), n.timeout)", "v.cutOffUntil), 0)",
		plain(leaseDir, "TestASweepLeavesAnAccountWhoseFetchIsOnItsWay"),
	},
	{
		"a round ends after its view is published", "learn.go",
		"defer close(ended.ended)", "close(ended.ended)",
		scheduledLease("TestScheduledRoundEndsAfterItsLeaseIsPublished"),
	},
	{
		"a round is given up under the lock", "learn.go",
		"defer a.mu.Unlock()", "a.mu.Unlock()",
		scheduledLease("TestScheduledLock/a round is given up against a reset"),
	},
	{
		"another limit's tokens are swapped away before they go back", "learn.go",
		"a.handBack(v, math.MaxInt64)", "_ = math.MaxInt64",
		plain(leaseDir, "TestAReplyUnderANewLimitHandsBackTheOldOnesLease"),
	},
	{
		"a lease that is pushed out hands back what was skipped", "learn.go",
		"v.older.handBack()", "",
		scheduledLease("TestScheduledAccount/a lease is pushed out before its timer fires"),
	},
	{
		"a balance is ignored while a fetch is on its way", "learn.go",
		"c.round == nil && v.round.claimed.Load()", "false",
		plain(leaseDir, "TestADenialThatOvertakesALeaseWaitsForIt"),
	},
	{
		"a balance that an amendment overtook is not trusted", "learn.go",
		"c.amendments != n.amendments(c.fingerprint).Load()", "false",
		plain(leaseDir, "TestADenialThatARefundOvertakesIsNotRemembered"),
	},
	{
		"a beat sets no timer after Close", "pulse.go",
		"if !p.closed {", "if true {",
		plain(leaseDir, "TestABeatThatFailsAfterCloseIsTheLastAndNoOutage"),
	},
	{
		"a beat that fails after Close is no outage", "pulse.go",
		"if !p.isClosed() {", "if true {",
		plain(leaseDir, "TestABeatThatFailsAfterCloseIsTheLastAndNoOutage"),
	},
	{
		"a beat sets its timer under the lock", "pulse.go",
		"defer p.mu.Unlock()\n\tif !p.closed", "p.mu.Unlock(); if !p.closed",
		detected(leaseDir, "TestLocksGuardWhatIsNotAtomic/pulse"),
	},
	{
		"closed is read under the lock", "pulse.go",
		"defer p.mu.Unlock()\n\treturn", "p.mu.Unlock(); return",
		detected(leaseDir, "TestLocksGuardWhatIsNotAtomic/pulse"),
	},
	{
		"Close holds the lock", "pulse.go",
		"defer p.mu.Unlock()\n\tif p.closed", "p.mu.Unlock(); if p.closed",
		detected(leaseDir, "TestLocksGuardWhatIsNotAtomic/pulse"),
	},
	{
		"a caller's clock is read before the first beat can", "pulse.go",
		"n.clock.Exact() //", "//",
		plain(leaseDir, "TestACallersClockCountsFromStart"),
	},
	{
		"a push swaps from the job that it read", "queue.go",
		"q.pushed.CompareAndSwap(oldest.next, newest)", "q.pushed.Swap(newest) != newest",
		scheduledLease("TestScheduledQueue/chains against each other"),
	},
	{
		"a pusher hires after its push", "queue.go",
		"for {\n\t\tif oldest.next = q.pushed.Load(); q.pushed.CompareAndSwap(oldest.next, newest) {\n\t\t\tbreak", "for q.hire(); ; { if oldest.next = q.pushed.Load(); q.pushed.CompareAndSwap(oldest.next, newest) { return",
		scheduledLease("TestScheduledQueue/pushes against the retiring of the only free sender"),
	},
	{
		"a sender is hired by a swap", "queue.go",
		"q.senders.CompareAndSwap(senders, senders+1)", "q.senders.Inc() > 0",
		scheduledLease("TestScheduledQueue/pushes against the retiring of the only free sender"),
	},
	{
		"a sender retires in one step", "queue.go",
		"q.senders.Dec();", "q.senders.Store(q.senders.Load() - 1);",
		scheduledLease("TestScheduledSenderRetiresAsAnotherIsHired"),
	},
	{
		"a sender looks again once it has retired", "queue.go",
		"q.pushed.Load() == nil || !q.hire()", "true",
		scheduledLease("TestScheduledQueue/pushes against the retiring of the only free sender"),
	},
	{
		"a sender retires before it looks", "queue.go",
		"q.senders.Dec(); q.pushed.Load() == nil ||", "idle := q.pushed.Load() == nil; q.senders.Dec() < 0 || idle ||",
		scheduledLease("TestScheduledQueue/pushes against the retiring of the only free sender"),
	},
	{
		"a sender that comes back is hired again", "queue.go",
		" || !q.hire()", "",
		scheduledLease("TestScheduledQueue/pushes against the retiring of the only free sender"),
	},
	{
		"senders take jobs under the lock", "queue.go",
		"defer q.mu.Unlock()", "q.mu.Unlock()",
		detected(leaseDir, "TestLocksGuardWhatIsNotAtomic/queue"),
	},
	{
		"a sender takes the stack in one step", "queue.go",
		"j := q.pushed.Swap(nil); j != nil;", "j := func() *job { defer q.pushed.Store(nil); return q.pushed.Load() }(); j != nil;",
		scheduledLease("TestScheduledQueue/pushes against the retiring of the only free sender"),
	},
	{
		"a joined chain stays in one batch", "queue.go",
		"|| joined)", "|| joined && false)",
		plain(leaseDir, "TestAChainThatIsJoinedStaysInOneBatch"),
	},
	{
		"only the spender who claims a round fetches ahead", "queue.go",
		"; r.claim() {", "; r.claim() || true {",
		scheduledLease("TestScheduledAccount/three callers begin one fetch"),
	},
	{
		"a call whose caller has left is not sent", "send.go",
		"case c.stage.Load() != awaited:", "case false:",
		plain(leaseDir, "TestACallerWhoLeavesTheQueueSendsOnlyItsRefund"),
	},
	{
		"a round whose caller has left is given up", "send.go",
		"c.account.giveUp(c.round)", "",
		plain(leaseDir, "TestACallerWhoLeavesTheQueueSendsOnlyItsRefund"),
	},
	{
		"amendments are read before the exchange", "send.go",
		"n.learn(c, received)", "c.amendments = n.amendments(c.fingerprint).Load(); n.learn(c, received)",
		plain(leaseDir, "TestADenialThatARefundOvertakesIsNotRemembered"),
	},
	{
		"a failure is counted by its caller or its sender", "send.go",
		"c.stage.Load() != timedOut", "true",
		plain(leaseDir, "TestARequestThatTimesOutAndThenFailsIsOneFailure"),
	},
	{
		"a failure is in the status before its callers wake", "send.go",
		"n.health.failed(failures, failure)", "defer n.health.failed(failures, failure)",
		scheduledLease("TestScheduledCallerWakesToWhatItsReplyHasTaught/a failure"),
	},
	{
		"a reply is in the account before its caller wakes", "send.go",
		"n.learn(c, received)", "defer n.learn(c, received)",
		scheduledLease("TestScheduledCallerWakesToWhatItsReplyHasTaught/a balance"),
	},
	{
		"a reply is delivered by a swap", "send.go",
		"c.stage.CompareAndSwap(awaited, answered)", "c.stage.Load() == awaited && c.stage.Swap(answered) >= 0",
		scheduledLease("TestScheduledCallerWhoLeavesIsAnsweredOrRefundedOnce/it times out, and is denied"),
	},
	{
		"a late reply is marked by a swap", "send.go",
		"!c.stage.CompareAndSwap(timedOut, late)", "c.stage.Load() != timedOut || c.stage.Swap(late) < 0",
		scheduledLease("TestScheduledCallerWhoLeavesIsAnsweredOrRefundedOnce/it times out, and is denied"),
	},
	{
		"a reply to a caller who has left is refunded", "send.go",
		"c.giveBack()", "",
		scheduledLease("TestScheduledCallerWhoLeavesIsAnsweredOrRefundedOnce/it times out, and is denied"),
	},
	{
		"a round is claimed by a swap", "view.go",
		"r.claimed.CompareAndSwap(false, true)", "(r.claimed.Swap(true) || true)",
		scheduledLease("TestScheduledAccount/three callers begin one fetch"),
	},
	{
		"a spender checks the newer lease's deadline", "view.go",
		"case now >= v.newer.deadline:", "case false:",
		scheduledLease("TestScheduledAccount/a spender against the end of its window"),
	},
	{
		"a spender checks the older lease's deadline", "view.go",
		"now < v.older.deadline && ", "",
		scheduledLease("TestScheduledAccount/two spenders skip a lease that has run out"),
	},
	{
		"a spender skips the leases that the view has forgotten", "view.go",
		"later(spent, v.older.start)", "spent",
		scheduledLease("TestScheduledAccount/spenders skip a lease that the view has forgotten"),
	},
	{
		"dropped tokens' numbers are not used again", "view.go",
		"&Grant{start: v.newer.end, end: v.newer.end}", "&Grant{}",
		scheduledLease("TestScheduledAccount/the lease that follows a reset has new numbers"),
	},
	{
		"a reply that only waits for a processor is in time", "wait.go",
		"return overdue.Arrived(closed)", "return overdue.Arrived(nil)",
		plain(leaseDir, "TestAReplyThatIsThereAtTheTimeoutCounts"),
	},
	{
		"a caller cancels by a swap", "wait.go",
		"c.stage.CompareAndSwap(awaited, cancelled)", "c.stage.Load() == awaited && c.stage.Swap(cancelled) >= 0",
		scheduledLease("TestScheduledCallerWhoLeavesIsAnsweredOrRefundedOnce/its context ends"),
	},
	{
		"a caller times out by a swap", "wait.go",
		"c.stage.CompareAndSwap(awaited, timedOut)", "c.stage.Load() == awaited && c.stage.Swap(timedOut) >= 0",
		scheduledLease("TestScheduledCallerWhoLeavesIsAnsweredOrRefundedOnce/it times out, and is denied"),
	},
	{
		"a refund is sent although its caller leaves", "wait.go",
		"c.amends() || ", "",
		plain(leaseDir, "TestACallerWhoLeavesTheQueueSendsOnlyItsRefund"),
	},
}
