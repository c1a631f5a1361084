//go:build unix

package main

import (
	"cmp"
	"slices"
	"testing"
	"time"
)

// A contender that is set up wrongly could be fast by doing nothing.
func TestEveryContenderEnforcesEveryRegime(t *testing.T) {
	const keys, calls = 50, 120
	for _, c := range slices.Concat(contenders, layered, middlewares) {
		if c.role == baseline {
			continue
		}
		for _, r := range []regime{admitting, denying, lasting} {
			r.period = 1e5 * time.Hour // so that no window ends during the test
			lim, err := c.make(cell{regime: r, keys: keys}.setup())
			if err != nil {
				t.Fatal(err)
			}
			w := Worker{contender: c, limiter: lim}
			admitted, requests := 0, newStream(allNew, keys)
			for range calls {
				admitted += w.ask(requests, false).Admitted
			}
			burst := map[string]int64{"leaky": 1, "leaky Take": r.count + 1}[c.name]
			if want := keys * min(calls, cmp.Or(burst, r.count)); int64(admitted) != want {
				t.Errorf("%s, %s: admitted %d, want %d", c.name, r.name, admitted, want)
			}
		}
	}
}

func TestHistogramQuantiles(t *testing.T) {
	var h Histogram
	for micros := range time.Duration(1000) {
		h.add((micros + 1) * time.Microsecond)
	}
	for q, want := range map[float64]time.Duration{0.001: time.Microsecond, 0.5: 500 * time.Microsecond, 0.99: 990 * time.Microsecond} {
		if got := h.quantile(q); got > want || got < want-want/32 {
			t.Errorf("quantile %v is %v, want just under %v", q, got, want)
		}
	}
}

func TestEverySpellingMakesDistinctKeysThatFitTheirRecords(t *testing.T) {
	for s, longest := range map[spelling]int{ipv4: 15, ipv6: 39, uuid: 36, token: 200} {
		keys, seen, most := s.stream(allNew, 1000), map[string]bool{}, 0
		for i := range keys.len() {
			if key := keys.key(i); key == string(s.append(nil, i)) {
				seen[key], most = true, max(most, len(key))
			}
		}
		if len(seen) != 1000 || most != longest {
			t.Errorf("%q: %d distinct keys of up to %d bytes, want 1000 of up to %d", s, len(seen), most, longest)
		}
	}
}
