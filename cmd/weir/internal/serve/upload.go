package serve

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// An upload is a request's body, which fails if its client stalls.
type upload struct {
	io.ReadCloser
	control *http.ResponseController
	timeout time.Duration
	// due is the deadline of the read that is going on, or that failed.
	due atomic.Pointer[time.Time]
	// After either of these the server watches for the client to leave, which must have no deadline.
	whole, failed atomic.Bool
}

type uploadKey struct{}

func timingUploads(next http.Handler, timeout time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Body != http.NoBody {
			u := &upload{ReadCloser: r.Body, control: http.NewResponseController(w), timeout: timeout}
			u.extend() // the server reads the body of a request that is denied
			// The server looks at the type of its own request's body, and the middleware may wrap this one.
			r = r.WithContext(context.WithValue(r.Context(), uploadKey{}, u))
			r.Body = u
		}
		next.ServeHTTP(w, r)
	})
}

// uploadOf returns nil if the request has no body.
func uploadOf(r *http.Request) *upload {
	u, _ := r.Context().Value(uploadKey{}).(*upload)
	return u
}

func (u *upload) extend() *time.Time {
	due := time.Now().Add(u.timeout)
	_ = u.control.SetReadDeadline(due) // a closed connection fails the read too
	return &due
}

func (u *upload) Read(p []byte) (int, error) {
	if u.whole.Load() {
		// The server closes a whole body as the response begins. If the transport's last read
		// failed on that, it would drop the upstream's connection, and the response with it.
		return 0, io.EOF
	}
	if u.failed.Load() {
		return u.ReadCloser.Read(p)
	}
	u.due.Store(u.extend())
	n, err := u.ReadCloser.Read(p)
	if err != nil && err != io.EOF {
		u.failed.Store(true)
	} else {
		u.due.Store(nil)
		u.whole.Store(err == io.EOF)
	}
	return n, err
}

// fault returns the status of an upload that its client has spoiled, or else 0. A stall cancels
// the request before its read returns, and so is told by the time.
func (u *upload) fault() int {
	if u == nil {
		return 0
	}
	switch due := u.due.Load(); {
	case due != nil && !time.Now().Before(*due):
		return http.StatusRequestTimeout
	case u.failed.Load():
		return http.StatusBadRequest
	}
	return 0
}
