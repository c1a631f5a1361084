package report

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"
)

// seconds is a duration that JSON shows as an exact number of seconds. A float64
// would lose the nanoseconds of anything over a few months.
type seconds time.Duration

var _ json.Marshaler = seconds(0)

func (s seconds) MarshalJSON() ([]byte, error) { return s.appendJSON(nil), nil }

func (s seconds) appendJSON(b []byte) []byte {
	const second = uint64(time.Second)
	nanos := uint64(s)
	if s < 0 {
		b, nanos = append(b, '-'), -nanos
	}
	b = strconv.AppendUint(b, nanos/second, 10)
	if nanos%second == 0 {
		return b
	}
	// A leading 1 keeps the fraction's zeros, and then makes way for the point.
	point := len(b)
	b = strconv.AppendUint(b, second+nanos%second, 10)
	b[point] = '.'
	return bytes.TrimRight(b, "0")
}
