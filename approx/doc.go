// Package approx counts any number of keys in fixed memory, without locks.
//
// A [Counter] estimates how much each key has added lately, and never too little.
// A [Top] names the keys that come most often. Both take the time as an argument.
//
// A [Sketch] is the count-min sketch beneath Counter, and beneath the limiter of
// package engine. Use it directly to add only if a limit allows.
package approx
