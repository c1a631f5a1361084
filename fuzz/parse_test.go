package fuzz

import (
	"testing"

	"github.com/weir/weir/engine"
)

func FuzzParseLimit(f *testing.F) {
	for _, family := range families {
		for _, edge := range family.edges {
			f.Add(family.limit(edge).String())
		}
	}
	for _, text := range []string{
		"unlimited", "10r/s", " 100 / Minute  Token-Bucket BURST = 200 ", "1.5e3/1h30m", "5/0.5 seconds", "1/1µs",
		"", "/", "1/", "-1/s", "1/0s", "1/999ns", "1e99/s", "1/106752d", "1/month", "1.000/s", "1/s\xff",
		"0/s burst=1", "1/s burst=0", "1/s burst=1 burst=2", "1/s queue=1", "unlimited burst=1",
		"10r/s LEAKY-BUCKET Queue = 0", "1/s leaky-bucket queue=-1", "1/s leaky-bucket burst=1", "0/s leaky-bucket queue=1",
		"1e6/Month Fixed-Window TZ=Europe/Paris", "1/month fixed-window", "1/2month fixed-window", "1/24h fixed-window tz=UTC",
		"1/h fixed-window tz=UTC", "1/d fixed-window tz=", "1/d fixed-window tz=Local", "1/d fixed-window tz=europe/paris",
		"1/d fixed-window tz=Etc/GMT+12", "1/d tz=UTC", "1/month sliding-log", "1/s sliding-log slots=2",
		"1/s sliding-window slots=0", "1/s sliding-window slots=1e6", "1/s sliding-window slots=1000001", "1/1µs sliding-window slots=1001",
		"1e9/s sliding-counter", "1000000001/s sliding-counter", "1/s sliding-log sliding-log", "1/s slots=2 sliding-window",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		limit, err := engine.ParseLimit(text)
		if err != nil {
			if limit != (engine.Limit{}) {
				t.Fatalf("ParseLimit(%q) returned both %v and %v", text, limit, err)
			}
			return
		}
		if again, err := engine.ParseLimit(limit.String()); err != nil || again != limit {
			t.Fatalf("ParseLimit(%q) prints as %q, which reads as %q, %v", text, limit, again, err)
		}
		if _, err := engine.New(engine.Config[int]{Limit: limit, Clock: engine.NewFakeClock(start)}); err != nil {
			t.Fatalf("ParseLimit(%q) returned a limit that New refuses: %v", text, err)
		}
	})
}
