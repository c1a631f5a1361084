package httplimit

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/internal/gates"
)

// problem returns the status of a denial, and its RFC 9457 body.
func problem(reason engine.Reason, quotedName string, denyStatus int) (status int, body []byte) {
	const draftType = `"type":"https://iana.org/assignments/http-problem-types#`
	status, what := http.StatusTooManyRequests, draftType+`quota-exceeded","title":"Quota exceeded"`
	switch reason {
	case engine.NeverFits:
		what += `,"detail":"The request costs more than the limit ever admits."`
	case engine.TableFull, engine.Unavailable:
		status, what = http.StatusServiceUnavailable, draftType+`temporary-reduced-capacity","title":"Temporary reduced capacity"`
	case engine.NegativeCost:
		status, what = http.StatusInternalServerError, `"title":"The server gave the request a negative cost"`
	case engine.InvalidLimit:
		status, what = http.StatusInternalServerError, `"title":"The server gave the client an invalid limit"`
	}
	status = cmp.Or(denyStatus, status)
	return status, []byte("{" + what + `,"status":` + strconv.Itoa(status) + `,"violated-policies":[` + quotedName + "]}\n")
}

func (o *Options) refuse(w http.ResponseWriter, r *http.Request, p *policy, d *engine.Decision) {
	h, s := w.Header(), new(sheet[[2]string])
	s.values = [2]string{frozen(strconv.AppendInt(s.text[:0], gates.RoundUp(d.RetryAfter, time.Second), 10)), "application/problem+json"}
	if d.RetryAfter > 0 {
		h["Retry-After"] = s.values[:1:1]
	}
	if o.Deny != nil {
		o.Deny(w, r, *d)
		return
	}

	status, body := cmp.Or(o.DenyStatus, http.StatusTooManyRequests), p.overLimit
	if d.Reason != engine.OverLimit {
		status, body = problem(d.Reason, p.quoted, o.DenyStatus)
	}
	h["Content-Type"] = s.values[1:]
	w.WriteHeader(status)
	_, _ = w.Write(body) // it fails only for a client that has left
}
