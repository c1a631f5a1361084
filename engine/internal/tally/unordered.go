//go:build !amd64 || purego || race

package tally

const storesAreOrdered = false
