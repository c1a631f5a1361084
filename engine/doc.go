// Package engine is a rate limiter for millions of keys.
//
// A [Limiter] holds every key to one [Limit]: a token bucket, a leaky bucket, or a
// fixed or sliding window. Most programs need only [ParseLimit], [New] and [Limiter.Allow],
// or the middleware of package httplimit. Packages grpclimit and iolimit serve gRPC and
// byte streams.
//
// # Asking
//
//	verb     cost  without room  returns
//	Allow    1     denies        yes or no. AllowBatch asks for many keys at once
//	Take     any   denies        a Decision: what remains, and when to come back
//	Peek     any   denies        the same, but it charges nothing
//	Acquire  any   denies        a Ticket: a Decision that can be settled or cancelled
//	Wait     any   sleeps        a Ticket
//	Reserve  any   books ahead   a Ticket, whose Delay the caller sleeps
//
// # More than one limit
//
// [Limiter.SetLimit] changes the limit while running, [Config.LimitFunc] gives keys limits of
// their own, and [Layers] holds one request to several. With [Config.Authority], a fleet
// shares its limits through Redis. Usage belongs to the key, and follows it through every change.
//
// # Running it
//
// [Limiter.Stats] tells what a limiter has done, [Config.Shadow] tries a limit without
// enforcing it, and [Restore] carries usage through a restart.
//
// No local decision takes a lock or waits for another goroutine, and the arithmetic
// is integer. A key costs about 24 bytes, however long it is, and is forgotten
// once it is the same as a new one, so there is no TTL to choose. Past a cap on
// memory, new keys share a sketch. The exact bounds are in docs/guarantees.md.
//
// In tests, give the limiter a [FakeClock], or make, use and close it inside one
// testing/synctest bubble.
package engine
