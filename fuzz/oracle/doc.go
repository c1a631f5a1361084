// Package oracle checks a key's history of calls against the definition of its limits. It
// does not predict decisions, and uses nothing of the engine but the text of a limit.
//
// For each admission it replays the whole history, and computes a lower bound of the key's usage:
//
//   - A refund applies from the time of its admission.
//   - A reservation is charged at the time that it is for.
//   - An overage is charged at its Settle, and counts against the admissions decided after that.
//     What exceeds a window's count is debt, which takes capacity as that becomes free.
//   - A new limit starts with the key's usage, capped at the new capacity, plus its debt.
//   - A former limit keeps its usage, and receives later charges, until it expires. A key
//     that returns to it continues from that usage.
//
// An admission that does not fit above that bound is an error. So is a denial that contradicts
// an earlier RetryAfter, or that a history of plain requests does not justify.
//
// Usage is a float64, so counts and debts must be under about a million.
package oracle
