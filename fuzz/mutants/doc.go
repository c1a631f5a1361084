// Package mutants lists the defences against races in shard, ring, approx and a fleet's
// code, each with an edit that removes it and the test that must then fail:
//
//	go test ./fuzz/mutants -mutate -timeout 0 -v
//
// Edits go through go's -overlay flag, so the tree is never changed. Without -mutate, it
// only checks that the list still fits the source.
package mutants
