package mutants

var redisMutants = []mutant{
	{
		"a caller is not made the probe", "breaker.go",
		" && b.circuit.State() == gobreaker.StateClosed", "",
		plain(redisDir, "TestABreakerThatIsReadyToCloseSendsItsProbeAndNoCaller"),
	},
	{
		"a reply that only waits for a processor is in time", "breaker.go",
		"overdue.Arrived(returned)", "overdue.Arrived(nil)",
		plain(redisDir, "TestAnAttemptThatOnlyWaitsForAProcessorIsInTime"),
	},
	{
		"an attempt's error is read only once it has finished", "breaker.go",
		"if finished {", "if finished || result != nil {",
		detected(redisDir, "TestAnAttemptThatOutlivesItsCallerSharesNothingWithIt"),
	},
	{
		"the cause is stored before the breaker can open", "breaker.go",
		"b.cause.Store(&cause)", "defer b.cause.Store(&cause)",
		plain(redisDir, "TestABreakerThatIsReadyToCloseSendsItsProbeAndNoCaller"),
	},
	{
		"an exchange waits for every server", "exchange.go",
		"others.Wait()", "",
		plain(redisDir, "TestAnExchangeWaitsForItsSlowestServer"),
	},
	{
		"an exchange repeats by the mode that it was packed in", "exchange.go",
		"if !oneKeyPerCall &&", "if !a.oneKeyPerCall.Load() &&",
		plain(redisDir, "TestAnExchangeIsRepeatedThoughAnotherFoundTheClusterFirst"),
	},
	{
		"a request is not repeated after a later one for its key", "exchange.go",
		" && i >= lastDone[key]", ` && key != ""`,
		plain(redisDir, "TestARefusedRequestIsNotRepeatedAfterALaterOneForItsKey"),
	},
	{
		"a command whose reply is lost is not sent again", "script.go",
		"NoRetry() bool { return true }", "NoRetry() bool { return false }",
		plain(redisDir, "TestALostReplyIsChargedOnce/Client"),
	},
	{
		"breakers are found under the lock", "server.go",
		"defer a.mu.Unlock()", "a.mu.Unlock()",
		detected(redisDir, "TestAnAttemptThatOutlivesItsCallerSharesNothingWithIt"),
	},
	{
		"commands are read only once their attempt has finished", "server.go",
		"; !finished {", "; !finished && commands == nil {",
		detected(redisDir, "TestAnAttemptThatOutlivesItsCallerSharesNothingWithIt"),
	},
	{
		"a cluster's map is read only once it has come", "server.go",
		"a.prober(client)); err != nil {", "a.prober(client)); servers == nil {",
		detected(redisDir, "TestAnAttemptThatOutlivesItsCallerSharesNothingWithIt"),
	},
	{
		"a bucket's refund subtracts the refunds since its charge", "lua/receipt.lua",
		"whole = whole - refunded_since", "",
		plain(redisDir, "TestOneServerConforms"),
	},
	{
		"a receipt from before a Reset refunds nothing", "lua/receipt.lua",
		" or generation ~= account.generation", "",
		plain(redisDir, "TestOneServerConforms"),
	},
	{
		"a key lives as long as its receipts", "lua/record.lua",
		"life = account.keep_until - clock", "",
		plain(redisDir, "TestAKeyLivesAsLongAsItsReceipts"),
	},
	{
		"a refund pays a window's debt", "lua/receipt.lua",
		"window.reschedule(l, limit, l.debt.count, expiry ~= expiry_of(limit, l.at))", "",
		plain(redisDir, "TestOneServerConforms"),
	},
	{
		"a raised count pays a window's debt", "lua/window.lua",
		"debt.count ~= limit.capacity or ", "",
		plain(redisDir, "TestOneServerConforms"),
	},
	{
		"a calendar's estimated installments are corrected", "lua/window.lua",
		" or has_exact_edges)", ")",
		plain(redisDir, "TestOneServerConforms"),
	},
}
