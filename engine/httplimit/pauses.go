package httplimit

import (
	"net/http"
	"strconv"
	"sync"
	"time"
)

// longestPause keeps one faulty answer from stopping a key for good.
const longestPause = 24 * time.Hour

// pauses has the time until which each key is held back. Reading it writes nothing.
type pauses[K comparable] struct{ until sync.Map }

func (p *pauses[K]) left(key K) time.Duration {
	if until, paused := p.until.Load(key); paused {
		return time.Until(until.(time.Time))
	}
	return 0
}

// extend never shortens a pause.
func (p *pauses[K]) extend(key K, length time.Duration) {
	for until := time.Now().Add(length); length > 0; {
		before, paused := p.until.LoadOrStore(key, until)
		if paused && !until.After(before.(time.Time)) {
			return
		}
		if !paused || p.until.CompareAndSwap(key, before, until) {
			time.AfterFunc(length, func() { p.until.CompareAndDelete(key, until) })
			return
		}
	}
}

// retryAfter reads seconds, or a date, which it counts from the server's own Date. Anything
// else is no wait.
func retryAfter(h http.Header) time.Duration {
	text := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, longestPause.Seconds()) * float64(time.Second))
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return min(until.Sub(now), longestPause)
}
