// Package ring keeps a sliding window's count without locks. Time comes in
// numbered slots, and what is spent in one counts for a fixed span of them. A
// span of 1 is a fixed window; nanosecond slots make an exact log.
//
// It stores nothing itself and reads no clock. Most programs want package engine,
// which keeps these words in a table.
//
// # The head and the history
//
//	head:     | slot of the last charge | steps back to a few before it | total |
//
//	history:  | origin | hints | e5 e6 e7 | e1 e2 e3 e4 |     entry: | slot | running total |
//	                                        ^ end    ^ base
//
// A [Head] is one word, and a compare-and-swap of it decides every admission. The
// bits that the limit and the span leave over hold steps: up to seven earlier
// slots, if little was spent in each. A head is all that a key needs until those
// run out, and a span of idleness clears them.
//
// Then the head's slots are appended to a [History], before it gives way to one
// with none. Entries hold running totals, which makes any stretch's sum one
// subtraction, and finding the stretch a search of logarithmic length. The base
// is the last entry that had left the window by the head's first slot. Those
// before it are free to be overwritten.
//
// The head's total takes no account of what has left the window since its first
// slot. It is too high, if anything, so a cost that fits it is admitted without a
// look at the history, which would be another cache miss.
//
// # Why nobody waits
//
// An entry states a fact, that by some slot so much had been spent. It stays true
// whether or not its writer goes on to swap the head, so any caller may write it,
// and one who stalls holds nothing. If the head rose again in that slot, the next
// caller appends a second entry.
//
// An entry is one word, appended by a compare-and-swap of the oldest. Slots only
// rise, so no word ever holds the same value twice, and that word's being
// unchanged proves that nothing was appended meanwhile. A history that has to
// move is sealed by setting a bit in that same word.
//
// # Other changes
//
// All that rests on a head that only rises. A refund, or a new limit, must first
// keep the head from being swapped. It can then read the charges in place through a
// [View], or list them and have [Window.Build] make a new head and history.
//
// # Without memory
//
// A caller that cannot get a larger history may swap the head without recording
// it. That slot's charges then merge into the next entry, or the head, and leave
// the window late. The count is never too low.
package ring
