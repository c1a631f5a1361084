package gates

import (
	"context"
	"errors"

	"github.com/weir/weir/engine"
)

var errNoTicket = errors.New("weir: the context has no ticket to settle: set Options.Cost, and pass the handler's own context")

type ticketKey struct{}

// Hold returns a context through which a handler can [Settle] a ticket.
func Hold(ctx context.Context, t engine.Ticket) context.Context {
	return context.WithValue(ctx, ticketKey{}, &t)
}

// Settle settles the ticket that was last held in a context.
func Settle(ctx context.Context, cost int64) error {
	if t, ok := ctx.Value(ticketKey{}).(*engine.Ticket); ok {
		return t.Settle(cost)
	}
	return errNoTicket
}
