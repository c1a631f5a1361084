// Package shard is a lock-free hash table from 64-bit fingerprints to states
// that expire. It grows, shrinks and forgets by itself, inside a byte budget.
// It knows no rate-limiting algorithm and reads no clock: states fall at a steady
// rate, and every time is an argument, from 0 and in the caller's unit.
//
// Most programs want package engine, which is built on this one.
//
// # Layout
//
//	fingerprint:  | 32 bits: home bucket |  ... <- directory entry | 3 bits: shard |
//
//	shard -> directory -> segment: epoch, room, successors
//	  x8     [ 0 ] ------>   |
//	         [ 1 ] --+       +-> bucket: | fp fp fp fp | state state state state |
//	         [ 2 ] --|-> ...             |<----------- one cache line ---------->|
//	         [ 3 ] --+-> a segment that has split less often fills several entries
//
// A segment is a small open-addressed table with no pointers in its buckets, so
// the collector never scans them. A key takes the first free slot at or after
// its home bucket. A fingerprint is written once and never moves or leaves, so
// a search may stop at the first free slot, and two inserts of one key meet in
// one slot. After that, an update is one compare-and-swap of the state.
//
// A key that needs more than a word may have an [Annex]. Pointers to those are in
// a sparse index beside the buckets. A [Map] keeps Go values there.
//
// # Tags and records
//
// A segment's [Encoding] gives its states their meaning. A key under another rule has
// another encoding as its tag. Tags are an array beside the buckets, which a segment has only
// while it needs one. A tag is written once, before the key's first state, so a state and its
// tag can be read one after the other, and an update is still one compare-and-swap.
//
// A key that no word can describe, or that must change its tag, has its state frozen and gets
// a [Record]. An update is then a compare-and-swap of the record's pointer. Only a rebuild
// turns a record back into a state, through [Config.Rewrite].
//
// # Rebuilding
//
// Growing, splitting, shrinking, dropping expired keys and moving the epoch
// forward are all one operation:
//
//  1. Freeze: set the top bit of every state in the segment, free slots too, and
//     seal its records. Every later swap there fails, so the contents are final.
//  2. Copy the live keys into one or two private segments.
//  3. Publish them as the segment's successors, with one compare-and-swap.
//  4. Point the directory at the successors.
//
// Whoever meets a retired segment runs the same steps instead of waiting, and all
// but the first to publish throw their copy away. A segment is never reused, so
// a goroutine that wakes up in a retired one finds it frozen and moves on; the
// collector reclaims it.
//
// Step 3 is the only one that decides anything. The directory is a cache of the
// successor links: an entry that lags costs its reader a detour, never a wrong
// answer. That is why a directory can be doubled by plain copying, under
// traffic, with nothing frozen. An entry's hint is a cache of that cache, and is only
// ever prefetched.
//
// Every segment names the [Rule] that its states are under. [Table.SetRule] and
// [Table.Edit] are rebuilds too, in which step 2 rewrites every key, or one.
//
// Segments never merge. An emptied one shrinks to a single bucket, which leaves
// a table under one percent of its largest size.
package shard
