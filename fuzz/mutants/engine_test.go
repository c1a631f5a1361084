package mutants

var engineMutants = []mutant{
	{
		"a new speed begins once, at a time read after it was set", "internal/grid/pace.go",
		"p.stretch.CompareAndSwap(ending, ", "p.stretch.Store(",
		scheduled("TestAThrottleThatStallsDeniesNoKeyWithRoom"),
	},
	{
		"a correction applies from a time read after it was published", "internal/clock/correction.go",
		"correction.at.Store(unresolved)", "correction.at.Store(correction.minAt)",
		scheduled("TestFixedWindow_CorrectionRacesWithLocate"),
	},
	{
		"a decision asks the authority of a limit that was set meanwhile", "shared.go",
		"; out.rule.sharedLimit() == nil {", "; true {",
		plain("engine", "TestALimitThatIsSetDuringADecisionChargesOnlyTheAuthority"),
	},
	{
		"a decision that a new limit overtook gives back the node's share", "shared.go",
		"(&charge{out.receipt, req.cost}).refund(req.cost, false)", "",
		plain("engine", "TestALimitThatIsSetDuringADecisionChargesOnlyTheAuthority"),
	},
	{
		"the outage policy checks that the limit is still shared", "shared.go",
		"case r.sharedLimit() == nil: //", "case false: //",
		plain("engine", "TestALimitCanGoWhileABatchWaits"),
	},
	{
		"a request that times out and is denied is withdrawn", "shared.go",
		"pending.Withdraw()", "",
		plain("engine", "TestADenialAfterATimeoutChargesNothing"),
	},
	{
		"a debt checks that the limit is still shared", "shared.go",
		".sharedLimit(), s.rule.sharedLimit())", ".sharedLimit())",
		plain("engine", "TestADebtCanFollowTheEndOfItsLimit"),
	},
	{
		"a denied waiter does not overwrite a booking's time", "sharedwait.go",
		"t.due.CompareAndSwap(0, ", "t.due.Store(",
		plain("engine", "TestAWaiterWhoseDenialIsOvertakenCountsTheBookingAhead"),
	},
	{
		"a waiter that leaves does not clear a later booking's time", "sharedwait.go",
		"t.due.CompareAndSwap(due, 0)", "t.due.Store(0)",
		plain("engine", "TestAWaiterWhoLeavesKeepsTheTimeOfTheBookingBehind"),
	},
	{
		"a waiter takes its recall before it books", "sharedwait.go",
		"req.cost, recall); goes", "req.cost, t.recall.Load()); goes || recall == nil",
		plain("engine", "TestAWaiterWhoseBookingIsOnItsWayWakesForARaise"),
	},
	{
		"a waiter takes its recall after the resets before it", "sharedwait.go",
		"endBooking := r.core.fleet.beginBooking(ctx, probe.Fingerprint())\n\t\trecall := t.recall.Load()", "recall := t.recall.Load(); endBooking := r.core.fleet.beginBooking(ctx, probe.Fingerprint())",
		plain("engine", "TestAWaiterWhoBooksDuringAResetIsChargedOnce/the reset's reply is slow"),
	},
	{
		"a waiter books under the latest limit", "sharedwait.go",
		".locateLatest(", ".locate(",
		plain("engine", "TestAWaiterBooksUnderALimitThatHasYetToReachItsKey"),
	},
	{
		"a recall's cause is read only once it has sounded", "sharedwait.go",
		"ctx.Err() == nil && recall.reset", "recall != nil && recall.reset",
		detected("engine", "TestLocksGuardWhatAFleetShares/recall"),
	},
	{
		"a booking waits for the resets before it", "sharedreset.go",
		"case <-ended:", "case <-ended: default:",
		plain("engine", "TestAWaiterWhoBooksDuringAResetIsChargedOnce/the reset's reply is slow"),
	},
	{
		"a reset recalls the waiters before bookings go on", "sharedreset.go",
		"defer end()", "end()",
		plain("engine", "TestAWaiterWhoBooksDuringAResetIsChargedOnce/the reset's reply is slow"),
	},
	{
		"a reset that fails recalls nobody", "sharedreset.go",
		"; answered {", "; true {",
		plain("engine", "TestAResetThatFailsLeavesAWaiterItsBooking"),
	},
	{
		"a trip begins under the lock", "sharedreset.go",
		"defer c.mu.Unlock()\n\tif c.underWay", "c.mu.Unlock(); if c.underWay",
		detected("engine", "TestLocksGuardWhatAFleetShares/crossing"),
	},
	{
		"a trip ends under the lock", "sharedreset.go",
		"defer c.mu.Unlock()\n\tif delete", "c.mu.Unlock(); if delete",
		detected("engine", "TestLocksGuardWhatAFleetShares/crossing"),
	},
	{
		"a waiter enters under the lock", "turnstile.go",
		"defer ts.mu.Unlock()\n\tt := ", "ts.mu.Unlock(); t := ",
		detected("engine", "TestLocksGuardWhatAFleetShares/turnstiles"),
	},
	{
		"a waiter leaves under the lock", "turnstile.go",
		"defer ts.mu.Unlock()\n\tif t.waiters", "ts.mu.Unlock(); if t.waiters",
		detected("engine", "TestLocksGuardWhatAFleetShares/turnstiles"),
	},
	{
		"a key's waiters are recalled under the lock", "turnstile.go",
		"defer ts.mu.Unlock()\n\tif t := ", "ts.mu.Unlock(); if t := ",
		detected("engine", "TestLocksGuardWhatAFleetShares/turnstiles"),
	},
	{
		"all waiters are recalled under the lock", "turnstile.go",
		"defer ts.mu.Unlock()\n\tfor", "ts.mu.Unlock(); for",
		detected("engine", "TestLocksGuardWhatAFleetShares/turnstiles"),
	},
	{
		"a turnstile stays until its last waiter leaves", "turnstile.go",
		"t.waiters == 0 {", "ts.byKey[fingerprint] == t {",
		plain("engine", "TestALineShedsWaitersWhoCannotMakeTheirDeadline"),
	},
	{
		"a recall's cause is set before it sounds", "turnstile.go",
		"r.reset = reset", "defer func() { r.reset = reset }()",
		detected("engine", "TestLocksGuardWhatAFleetShares/recall"),
	},
	{
		"limits are divided again under the lock", "fleet.go",
		"defer c.lockForChange()()", "",
		plain("engine", "TestALimitIsDividedAgainUnderTheLockOfChanges"),
	},
	{
		"a heartbeat holds the lock", "authority.go",
		"defer a.mu.Unlock()\n\tnow", "a.mu.Unlock(); now",
		detected("engine", "TestLocksGuardWhatAFleetShares/authority"),
	},
	{
		"an exchange holds the lock", "authority.go",
		"defer a.mu.Unlock()\n\tfor", "a.mu.Unlock(); for",
		plain("engine", "TestLocalAuthority_GrantsALeaseAtomically"),
	},
}
