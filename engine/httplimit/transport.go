package httplimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

const defaultMaxPause = 5 * time.Minute

// A Transport is an [http.RoundTripper] that makes each call wait until its limit has room.
// After a 429 or a 503 that has a Retry-After, it also holds that key's calls back until then,
// or for a day at most. It retries nothing: that response goes to its caller, whose next try waits.
//
// A call that could not go before its context's deadline fails at once with [engine.ErrDeadline].
// Do not change or copy a Transport once it is in use.
type Transport[K comparable] struct {
	// Gate is required.
	Gate engine.Gate[K]
	// Key returns whose limit a call counts against. By default, all calls share one.
	// If it is [Request], as for rules, a Retry-After holds back the calls to that host.
	Key func(*http.Request) K
	// Cost returns what a call is charged. The default is 1.
	Cost func(*http.Request) int64
	// Base makes the calls. The default is [http.DefaultTransport].
	Base http.RoundTripper
	// MaxPause is the longest that a call waits for a Retry-After. With more left, it fails at
	// once with a [*PausedError]. The default is five minutes.
	MaxPause time.Duration

	pauses pauses[subject[K]]
}

// A subject is what a server's Retry-After holds back.
type subject[K comparable] struct {
	key  K
	host string
}

// A PausedError means that a call was not made, as the server has asked for none until later.
type PausedError struct {
	Until time.Time
}

func (e *PausedError) Error() string {
	return fmt.Sprintf("httplimit: the server has asked for no calls until %s", e.Until.Format(time.RFC3339))
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport[K]) RoundTrip(r *http.Request) (*http.Response, error) {
	var key K
	if t.Key != nil {
		key = t.Key(r)
	}
	cost := int64(1)
	if t.Cost != nil {
		cost = t.Cost(r)
	}
	subject := t.subjectOf(r, key)
	if err := t.await(r.Context(), key, subject, cost); err != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, err
	}
	response, err := t.base().RoundTrip(r)
	if err == nil && (response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable) {
		t.pauses.extend(subject, retryAfter(response.Header))
	}
	return response, err
}

// CloseIdleConnections is for [http.Client.CloseIdleConnections].
func (t *Transport[K]) CloseIdleConnections() {
	(&http.Client{Transport: t.base()}).CloseIdleConnections()
}

func (t *Transport[K]) base() http.RoundTripper {
	if t.Base == nil {
		return http.DefaultTransport
	}
	return t.Base
}

// await charges a call again if a pause began while it waited. Otherwise all that had
// waited would leave together at its end.
func (t *Transport[K]) await(ctx context.Context, key K, subject subject[K], cost int64) error {
	if t.Gate == nil {
		return errors.New("httplimit: Transport.Gate is not set")
	}
	for {
		if left := t.pauses.left(subject); left > cmp.Or(t.MaxPause, defaultMaxPause) {
			return &PausedError{time.Now().Add(left)}
		} else if left > 0 {
			if err := gates.Sleep(ctx, left); err != nil {
				return err
			}
			continue
		}
		ticket, err := gates.Wait(ctx, t.Gate, key, cost)
		if err != nil || t.pauses.left(subject) <= 0 {
			return err
		}
		ticket.Cancel()
	}
}

func (t *Transport[K]) subjectOf(r *http.Request, key K) subject[K] {
	if reflect.TypeFor[K]() == reflect.TypeFor[*http.Request]() { // no later call would have that key
		return subject[K]{host: r.URL.Host}
	}
	return subject[K]{key: key}
}
