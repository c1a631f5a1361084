// Package fuzz holds the tests that check the table and the limiter from
// outside, against models: fuzz targets, and linearizability tests of real
// goroutines. It exports nothing. See docs/testing.md.
package fuzz
