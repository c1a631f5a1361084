package ledger

import "slices"

// A Saved is one of an account's ledgers, as a snapshot holds it.
type Saved struct {
	Limit *Limit
	Step  int64
	Usage
	// DropAt is the time at which a former ledger is forgotten, unless it has a debt.
	DropAt int64
}

// Ledgers returns the current ledger, and then the former ones.
func (a *Account) Ledgers(now int64) (saved []Saved) {
	add := func(l *ledger) { saved = append(saved, Saved{l.limit, l.step, l.usage(), l.dropAt}) }
	add(&a.current)
	a.updateFormers(now, add)
	return saved
}

// FormerCount returns the number of former ledgers, some of which may have expired.
func (a *Account) FormerCount() int { return len(a.formers) }

// AddFormer adds a former ledger, unless the account has [MaxFormers]. It keeps no reference to saved.Charges.
func (a *Account) AddFormer(saved Saved) {
	if len(a.formers) < MaxFormers {
		l := newLedger(saved.Limit, saved.Step, saved.Usage)
		l.dropAt = saved.DropAt
		a.formers = append(slices.Clip(a.formers), l)
	}
}

// Merge adds the current ledger of an account that the same key had apart, as a former one. Of two
// under one limit, the one that lasts longer is kept.
func (a *Account) Merge(other *Account, now int64) {
	if !a.current.limit.equal(other.current.limit) {
		a.retire(other.current, now)
	} else if other.current.expiresAt(now) > a.current.expiresAt(now) {
		limit := a.current.limit
		a.current = other.current
		a.current.limit = limit
	}
}
