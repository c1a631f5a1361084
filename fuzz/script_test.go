package fuzz

import (
	"math/rand/v2"
	"testing"
	"time"
)

// A script turns a fuzzer's bytes into choices. Past its end they are all 0.
type script []byte

func randomScript(r *rand.Rand, length int) []byte {
	s := make([]byte, length)
	for i := range s {
		s[i] = byte(r.Uint32())
	}
	return s
}

// addScripts seeds a target whose only input is a script.
func addScripts(f *testing.F, scripts, length int) {
	r := rand.New(rand.NewPCG(2, 2))
	for range scripts {
		f.Add(randomScript(r, length))
	}
}

func (s *script) more() bool { return len(*s) > 0 }

// below returns a number in [0, n), from as few bytes as can span that.
func (s *script) below(n int64) int64 {
	var value uint64
	for span := n - 1; span > 0 && s.more(); span >>= 8 {
		value, *s = value<<8|uint64((*s)[0]), (*s)[1:]
	}
	return int64(value % uint64(n))
}

// magnitude returns a number under 1<<bits whose length is evenly distributed.
func (s *script) magnitude(bits int64) int64 {
	return s.below(1 << s.below(bits+1))
}

// duration returns from nanoseconds to 36 years.
func (s *script) duration() time.Duration {
	return time.Duration(s.magnitude(60))
}

func oneOf[T any](s *script, choices ...T) T {
	return choices[s.below(int64(len(choices)))]
}
