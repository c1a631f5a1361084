//go:build unix

package main

import "testing"

// BenchmarkMiddleware is for profiling. Its times include the bare handler's.
func BenchmarkMiddleware(b *testing.B) {
	const keys = 1000
	requests := newStream(uniform, keys)
	for _, r := range []regime{admitting, denying} {
		for _, c := range middlewares {
			b.Run(r.name+"/"+c.name, func(b *testing.B) {
				lim, err := c.make(cell{regime: r, keys: keys}.setup())
				if err != nil {
					b.Fatal(err)
				}
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					lim.allow(requests.key(i % requests.len()))
				}
			})
		}
	}
}
