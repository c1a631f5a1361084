//go:build amd64 && !purego && !race

package tally

// storesAreOrdered is set where other processors see plain stores whole, and in order.
const storesAreOrdered = true
