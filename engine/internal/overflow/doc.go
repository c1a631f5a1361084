// Package overflow limits the keys that get no table slot, in count-min sketches.
//
// Limits are grouped in classes, and the limits of a class share a sketch. A key is
// read in every sketch of its [Store] and the highest estimate counts, so its usage
// follows it between limits. It is charged in the newest sketch of its own class.
//
// A class starts with a small sketch, and gets a larger one from the [Pool] when a
// quarter of the cells are occupied. The earlier sketch is read until it is empty.
//
// Times are nanoseconds from 0, as for a grid. No method waits for another goroutine.
package overflow
