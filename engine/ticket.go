package engine

import (
	"cmp"
	"context"
	"sync"

	"github.com/weir/weir/engine/internal/cpu"
	"github.com/weir/weir/engine/internal/lease"
	"github.com/weir/weir/engine/internal/once"
)

// A Gate admits requests of type R. [Limiter] and [Layers] are gates, and code that
// enforces a limit needs nothing else of them.
type Gate[R any] interface {
	// Acquire charges a cost of n, and waits out a leaky bucket's delay or an authority's
	// reply. It returns a denial at once, as a ticket that is not Allowed and no
	// error. The error is the context's, if that ends first.
	Acquire(ctx context.Context, req R, n int64) (Ticket, error)
}

// A Ticket is a [Decision] and, if that is Allowed, a receipt for its charge. The
// charge stands unless the ticket is settled or cancelled, which can be done once.
// A ticket is safe to copy: all its copies share that one use.
type Ticket struct {
	Decision
	speaker *rule // whose decision it is
	use     once.Flag
	// first is the charge of the limiter or of the first layer, and rest has those of the other layers.
	first heldCharge
	rest  []heldCharge
}

// A heldCharge is one of a ticket's. It has no rule if a layer in shadow mode would have refused it.
type heldCharge struct {
	charge
	grant *lease.Grant // set if an authority admitted it
	// perRequest is set if the cost stays the same when the ticket is settled.
	perRequest bool
}

// chargeSlabs has slices from which tickets take their rest, so that few of them allocate.
var chargeSlabs sync.Pool

const chargesPerSlab = 64

func allocateCharges(count int) []heldCharge {
	slab, _ := chargeSlabs.Get().(*[]heldCharge)
	if slab == nil {
		slab = new([]heldCharge)
	}
	if len(*slab) < count {
		*slab = make([]heldCharge, chargesPerSlab)
	}
	charges := (*slab)[:count:count]
	*slab = (*slab)[count:]
	chargeSlabs.Put(slab)
	return charges
}

func (t *Ticket) chargeAt(layer int) *heldCharge {
	if layer == 0 {
		return &t.first
	}
	return &t.rest[layer-1]
}

func (t *Ticket) report(r *rule, a answer, o outcome) {
	t.speaker = r
	r.report(a, o, &t.Decision)
}

// Limit returns the limit that the decision was made under: the key's own or its plan's, in the
// limiter that [Decision.Name] names. It is the zero Limit if no limiter was asked.
func (t *Ticket) Limit() Limit {
	if t.speaker == nil {
		return Limit{}
	}
	return t.speaker.configured
}

// hold keeps one limiter's receipt, if the ticket is allowed.
func (t *Ticket) hold(p cpu.Processor, rc receipt, cost uint64) {
	if t.Allowed {
		t.use, t.first.receipt, t.first.cost = once.New(p), rc, cost
	}
}

// Settle replaces the ticket's cost with the real one.
//
// If that is lower, the rest is refunded, but only where it still counts: not to a later
// window, nor to a bucket that has refilled since, nor after a [Limiter.Reset]. If it is higher,
// the key is charged even without capacity, and is denied until all of that debt is paid off.
// A key owes at most 1e15.
//
// It returns [ErrNegativeCost], or [ErrNotHeld] for a ticket that was denied or
// has been used, and then changes nothing. It returns [ErrNoMemory] if part of a debt was lost.
func (t *Ticket) Settle(cost int64) (err error) {
	if cost < 0 {
		return ErrNegativeCost
	}
	if t.Shadow && t.Allowed && t.use == (once.Flag{}) { // it was not charged, and would not have gone ahead
		return nil
	}
	if !t.use.Use() {
		return ErrNotHeld
	}
	var caller lease.Caller
	for layer := range 1 + len(t.rest) {
		if c := t.chargeAt(layer); !c.perRequest {
			_, layerErr := c.settle(&caller, uint64(cost))
			err = cmp.Or(err, layerErr)
		}
	}
	return err
}

func (c *heldCharge) settle(caller *lease.Caller, cost uint64) (refunded bool, err error) {
	if c.rule == nil || cost == c.cost {
		return false, nil
	}
	s := settlement{c.charge, max(cost, c.cost) - min(cost, c.cost), cost > c.cost}
	if c.grant != nil {
		return s.settleGrant(caller, c.grant)
	}
	return s.submit()
}

// Cancel says that the request did not go ahead, and refunds all of it as
// [Ticket.Settle] would. It returns false if nothing could be given back. After a
// Settle it does nothing, so it can be deferred.
func (t *Ticket) Cancel() (refunded bool) { return t.cancel(new(lease.Caller)) }

func (t *Ticket) cancel(caller *lease.Caller) (refunded bool) {
	if !t.use.Use() {
		return false
	}
	for layer := range 1 + len(t.rest) {
		given, _ := t.chargeAt(layer).settle(caller, 0) // a refund has no error
		refunded = refunded || given
	}
	return refunded
}
