package lease

import "time"

// firedTimer returns one that has always just fired.
func firedTimer() *time.Timer {
	fired := make(chan time.Time)
	close(fired)
	return &time.Timer{C: fired}
}
