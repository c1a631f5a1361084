package httplimit

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"go.uber.org/atomic"
)

const (
	maxEarlyBodyBytes = 64 << 10
	earlyPieceBytes   = 4 << 10
	// earlyReadAfter is longer than an authority usually takes, so that only a delay starts a read.
	earlyReadAfter = 20 * time.Millisecond
)

// A vigil is the context of a request with a small body. Over HTTP/1, a server notices that a
// client has left only once the body has been read, so a vigil reads it if the gate waits long.
type vigil struct {
	context.Context
	original io.ReadCloser
	start    sync.Once
	early    *earlyBody // nil unless the gate has begun to wait
}

// vigilFor returns nil if the server needs no help, or reading could not give it any.
func vigilFor(r *http.Request) *vigil {
	if r.ContentLength <= 0 || r.ContentLength > maxEarlyBodyBytes || r.ProtoMajor != 1 || r.Body == nil || r.Header["Expect"] != nil {
		return nil
	}
	return &vigil{Context: r.Context(), original: r.Body}
}

// Done is called only by a gate that is about to wait.
func (v *vigil) Done() <-chan struct{} {
	v.start.Do(func() {
		v.early = &earlyBody{ReadCloser: v.original, finished: make(chan struct{})}
		v.early.timer = time.AfterFunc(earlyReadAfter, v.early.fill)
	})
	return v.Context.Done()
}

// end returns the request with a body that is still whole.
func (v *vigil) end(r *http.Request) *http.Request {
	if v.start.Do(func() {}); v.early == nil || v.early.timer.Stop() {
		return r
	}
	v.early.ended.Store(true)
	whole := *r
	whole.Body = v.early
	return &whole
}

// An earlyBody gives what was read ahead, then any failure of that, and then the rest.
type earlyBody struct {
	io.ReadCloser
	timer *time.Timer
	// ended stops the reading ahead, since a client may send no more until it has an answer.
	ended    atomic.Bool
	finished chan struct{}
	err      error // set before finished

	mu    sync.Mutex
	ahead bytes.Buffer
}

func (b *earlyBody) fill() {
	defer close(b.finished)
	piece := make([]byte, earlyPieceBytes)
	for total := 0; b.err == nil && total <= maxEarlyBodyBytes && !b.ended.Load(); {
		var n int
		n, b.err = b.ReadCloser.Read(piece)
		total += n
		b.mu.Lock()
		b.ahead.Write(piece[:n])
		b.mu.Unlock()
	}
}

func (b *earlyBody) readAhead(p []byte) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return copy(p, b.ahead.Next(len(p)))
}

func (b *earlyBody) Read(p []byte) (int, error) {
	if n := b.readAhead(p); n > 0 || len(p) == 0 {
		return n, nil
	}
	<-b.finished
	if n := b.readAhead(p); n > 0 {
		return n, nil
	}
	if b.err != nil {
		return 0, b.err
	}
	return b.ReadCloser.Read(p)
}
