// Package soak runs the whole library under a steady load, with changes of limit, reloads, restores
// and Redis faults. It requires that every bound holds throughout, and that the process does not grow.
//
//	go test ./fuzz/soak -v -run TestSoak -length 20m -timeout 30m
package soak
