package prefetch

import (
	"context"
	"crypto/sha256"
	"time"
)

// An Authority keeps the usage of every key for a fleet of limiters, on a clock of
// its own. It must be safe for concurrent use, and return once its context ends. While it
// knows that it is down it should fail at once, or every new key waits out the timeout.
type Authority interface {
	// Exchange carries out requests, and sets replies[i] for requests[i]. Each is
	// atomic, is carried out at most once, and follows the earlier ones for its key.
	// An error stands for every reply. Neither slice may be kept.
	Exchange(ctx context.Context, requests []Request, replies []Reply) error

	// Heartbeat counts a node as using the named limiter for the next ttl, and
	// returns how many nodes do.
	Heartbeat(ctx context.Context, name, node string, ttl time.Duration) (nodes int, err error)
}

// A Key is the SHA-256 digest of a client's key. An authority never sees more.
type Key [sha256.Size]byte

// A Request is one operation on one key of one limiter.
//
// Name and Key identify the usage, and Limit does not. Under a limit that differs from
// the last, what the key still holds counts against the new one. Two limits may take
// turns, as in a rolling deploy: each charge then counts once under each.
type Request struct {
	Name  string
	Key   Key
	Limit *Limit
	Verb  Verb
	// Cost is at most Limit.Burst for [Take] and [Peek].
	Cost int64
	// Patience is the longest [Reply.Delay] that will do for [Take] and [Peek]. A leaky
	// bucket delays what it queues. The others book a cost for the first time that it fits.
	Patience time.Duration
	// More asks a [Take] that is not delayed to charge its cost up to that many times
	// again, out of one part in Parts of the room that the first leaves.
	More, Parts int64
	// Receipt is that of the charge that a [Refund] is for, and Limit is then the charge's.
	// A lease is refunded in pieces. Refunded is those before, which count as given back.
	Receipt  Receipt
	Refunded int64
}

// A Verb says what to do about a cost.
type Verb uint8

const (
	// Take charges all of it, or nothing.
	Take Verb = iota
	// Peek tells whether Take would. Both deny a cost of 0 while the key is over its capacity.
	Peek
	// Refund gives it back, as far as it still counts.
	Refund
	// Owe charges it even without room, in full, up to a debt of 1e15.
	Owe
	// Reset forgets the key. Its earlier charges can no longer be refunded.
	Reset
)

// A Reply is the answer to a [Request]. Its durations count from the moment of the
// decision, are rounded up, and mean what those of engine.Decision do.
type Reply struct {
	// Granted is what was charged or, for a [Refund], more than 0 if anything was given back.
	Granted   int64
	Remaining int64
	// RetryAfter is more than 0 if, and only if, a [Take] or a [Peek] is denied.
	RetryAfter time.Duration
	ResetAfter time.Duration
	Delay      time.Duration
	Receipt    Receipt
	// Err is set if this request failed, whether or not it was carried out.
	Err error
}

// A Receipt is whatever an authority needs to refund a charge.
type Receipt [8]uint64
