package ledger

import "github.com/weir/weir/ring"

// A node is the root of an immutable treap from slots to amounts, and nil is the empty one. An
// update copies the path to its slot. Amounts wrap around, so that one can be negative.
type node struct {
	left, right *node
	slot        int64
	amount      uint64
	// sum and size cover the subtree.
	sum  uint64
	size int
}

func newNode(left *node, slot int64, amount uint64, right *node) *node {
	return &node{left, right, slot, amount, left.total() + amount + right.total(), left.count() + 1 + right.count()}
}

func (n *node) total() uint64 {
	if n == nil {
		return 0
	}
	return n.sum
}

func (n *node) count() int {
	if n == nil {
		return 0
	}
	return n.size
}

// priority is the finalizer of SplitMix64, which spreads evenly spaced slots as well as any.
func priority(slot int64) uint64 {
	x := uint64(slot)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// buildTree takes charges in the order of their slots, which are distinct.
func buildTree(charges []ring.Charge) *node {
	if len(charges) == 0 {
		return nil
	}
	root := 0
	for i := range charges {
		if priority(charges[i].Slot) > priority(charges[root].Slot) {
			root = i
		}
	}
	return newNode(buildTree(charges[:root]), charges[root].Slot, charges[root].Amount, buildTree(charges[root+1:]))
}

// add returns the tree with an amount added to a slot. A slot whose amount becomes 0 is removed.
func (n *node) add(slot int64, amount uint64) *node {
	switch {
	case n == nil || priority(slot) > priority(n.slot):
		left, right := n.split(slot)
		return newNode(left, slot, amount, right)
	case slot < n.slot:
		return newNode(n.left.add(slot, amount), n.slot, n.amount, n.right)
	case slot > n.slot:
		return newNode(n.left, n.slot, n.amount, n.right.add(slot, amount))
	case n.amount+amount == 0:
		return join(n.left, n.right)
	}
	return newNode(n.left, slot, n.amount+amount, n.right)
}

// split returns the slots up to and including slot, and those after it.
func (n *node) split(slot int64) (through, after *node) {
	if n == nil {
		return nil, nil
	}
	if n.slot <= slot {
		if through, after = n.right.split(slot); after == nil {
			return n, nil
		}
		return newNode(n.left, n.slot, n.amount, through), after
	}
	if through, after = n.left.split(slot); through == nil {
		return nil, n
	}
	return through, newNode(after, n.slot, n.amount, n.right)
}

// join takes trees of which left has the earlier slots.
func join(left, right *node) *node {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	case priority(left.slot) > priority(right.slot):
		return newNode(left.left, left.slot, left.amount, join(left.right, right))
	}
	return newNode(join(left, right.left), right.slot, right.amount, right.right)
}

// sumThrough returns the sum of the amounts up to and including slot.
func (n *node) sumThrough(slot int64) (sum uint64) {
	for n != nil {
		if n.slot <= slot {
			sum, n = sum+n.sum-n.right.total(), n.right
		} else {
			n = n.left
		}
	}
	return sum
}

// appendTo appends the amounts in the order of their slots.
func (n *node) appendTo(charges []ring.Charge) []ring.Charge {
	if n == nil {
		return charges
	}
	return n.right.appendTo(append(n.left.appendTo(charges), ring.Charge{Slot: n.slot, Amount: n.amount}))
}
