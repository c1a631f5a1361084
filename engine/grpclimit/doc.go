// Package grpclimit enforces a limit on a gRPC server's calls.
//
// [Unary] and [Stream] are the interceptors, and take any [engine.Gate]. Their key is [ByPeer], or
// one of package httplimit through [AsHTTP], or a [KeyFunc] of your own.
//
// A denial is RESOURCE_EXHAUSTED, with its wait both in a RetryInfo detail and in the trailer that
// a client's retry policy obeys. It is UNAVAILABLE where the limiter is out of memory or cut off
// from its authority. A call that is admitted gets no metadata. docs/gateways.md has the details.
package grpclimit
