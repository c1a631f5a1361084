package engine_test

import (
	"strings"
	"testing"
	"time"
	"unique"

	"github.com/weir/weir/engine"
)

func newError[K comparable](cfg engine.Config[K]) error {
	_, err := engine.New(cfg)
	return err
}

func TestABadConfigNamesTheFieldAndTheFix(t *testing.T) {
	type config = engine.Config[string]
	type point struct{ Position [2]float64 }
	good := engine.TokenBucket(1, time.Second)
	for _, tc := range []struct {
		err        error
		field, fix string
	}{
		{newError(config{}), "Config.Limit", "ParseLimit"},
		{newError(config{Limit: engine.TokenBucket(-1, time.Second)}), "Config.Limit", "use 0 to 1e12"},
		{newError(config{Limit: engine.TokenBucket(100, 60)}), "Config.Limit", "time.Second"},
		{newError(config{Limit: good.WithBurst(0)}), "Config.Limit", "use 1 to 1e12"},
		{newError(config{Limit: engine.Unlimited().WithBurst(3)}), "Config.Limit", "remove it"},
		{newError(config{Limit: engine.FixedWindow(1, time.Second).WithBurst(3)}), "Config.Limit", "or use token-bucket"},
		{newError(config{Limit: engine.Daily(1, "Paris")}), "Config.Limit", "such as UTC"},
		{newError(config{Limit: good, WhenFull: 9}), "Config.WhenFull", "use SketchNewKeys"},
		{newError(config{Limit: good, WhenFull: engine.DenyNewKeys, SketchOnly: true}), "Config.WhenFull", "remove one"},
		{newError(config{Limit: good, TopKeys: true, MaxBytes: 64 << 10}), "Config.MaxBytes", "at least 110592"},
		{newError(config{Limit: good, MaxBytes: 512}), "Config.MaxBytes", "at least 8192"},
		{newError(config{Limit: good, MaxBytes: -1}), "Config.MaxBytes", "at least 8192"},
		{newError(engine.Config[float64]{Limit: good}), "key type float64", "use an integer"},
		{newError(engine.Config[point]{Limit: good}), "field Position", "use an integer"},
		{newError(engine.Config[error]{Limit: good}), "key type error", "use a concrete type"},
		{newError(engine.Config[unique.Handle[string]]{Limit: good}), "key type unique.Handle", "use its Value"},
	} {
		if tc.err == nil || !strings.Contains(tc.err.Error(), tc.field) || !strings.Contains(tc.err.Error(), tc.fix) {
			t.Errorf("got error %v, want one with %q and %q", tc.err, tc.field, tc.fix)
		}
	}
}
