// Package ledger is the general form of a key's usage: everything that does not fit the one
// word of the table. It stores nothing itself and reads no clock.
//
// An [Account] is a value. A caller loads one from a key's word or record, changes its copy,
// and publishes that with one compare-and-swap. So the code here is sequential.
//
// # Ledgers
//
// An account has a ledger for the key's limit: a backlog for a bucket, and amounts by slot for
// a window. A ledger takes debts and reservations of any size, and every operation on it takes
// time polylogarithmic in the number of its charges.
//
// # Changes of limit
//
// A new limit starts from what the key still holds. That loses information: a lower bucket holds
// less, and a faster or shorter limit forgets sooner. So the old ledger stays as a former one,
// unless the new one is at least as strict from then on. A former ledger is charged as the current one
// is, and a key that returns to its limit continues from it.
//
// # Refunds
//
// A refund leaves a ledger as if the charge had been smaller from the start. For a window that
// is a subtraction in the charge's slot. A bucket that was full at some time since the charge has
// already regained it, so a refund is at most the lowest backlog since the charge. Two lower bounds
// of that need no history:
//
//	the charge's cost                                     − the refill since
//	the backlog after the charge − the refunds given since − the refill since
//
// The larger one applies. A [Receipt] has what they need. The account counts its refunds, and
// must be kept until every earlier receipt is worthless: see [Account.PlainAt].
package ledger
