package gates

import "time"

// RoundUp returns a wait in whole units, so that a client who obeys it is not early.
func RoundUp(wait, unit time.Duration) int64 {
	if wait <= 0 {
		return 0
	}
	return int64((wait-1)/unit) + 1
}
