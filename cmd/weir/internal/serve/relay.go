package serve

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// A relay writes the upstream's headers, with the rate-limit fields and no guess of its own.
type relay struct {
	http.ResponseWriter
	upload *upload // nil if the request has no body
	// fields are set aside at an interim response, after which the proxy clears every header.
	fields http.Header
}

func (w *relay) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *relay) WriteHeader(status int) {
	switch h := w.Header(); {
	case status >= http.StatusOK:
		for name, values := range w.fields {
			h[name] = slices.Concat(values, h[name])
		}
		if h["Content-Type"] == nil {
			h["Content-Type"] = nil // or the server might take a user's upload for HTML
		}
		// On a connection that it means to keep, the server would now discard the rest of the upload.
		// Its full-duplex mode keeps even one whose upload fails, and reads the rest as a request.
		if w.upload != nil && !w.upload.whole.Load() {
			h.Set("Connection", "close")
		}
	case w.fields == nil:
		w.fields = h.Clone()
		maps.DeleteFunc(w.fields, func(name string, _ []string) bool { return !strings.Contains(name, "Ratelimit") })
	}
	w.ResponseWriter.WriteHeader(status)
}
