// Package model states each algorithm in exact rational arithmetic, as its
// definition reads, with tickets, bookings and changes of limit, for tests to
// compare the limiter with. A model is slow, immutable, and shares no
// arithmetic with package engine.
package model
