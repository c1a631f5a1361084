package history

import "github.com/weir/weir/fuzz/internal/deadline"

// A Table is a table of deadlines that logs its calls.
type Table struct {
	deadline.Table
	Log[deadline.Extension]
}

// Extend calls [deadline.Table.Extend].
func (t *Table) Extend(key uint64, by int64, now deadline.Clock) deadline.Extension {
	begin := t.begin()
	e := t.Table.Extend(key, by, now)
	t.add(Call[deadline.Extension]{key, e, begin, t.end()})
	return e
}

// ExtendByEdit calls [deadline.Table.ExtendByEdit].
func (t *Table) ExtendByEdit(key uint64, by, now int64) {
	t.Record(key, func() deadline.Extension {
		t.Table.ExtendByEdit(key, by, now)
		return deadline.Extension{By: by, At: now, Blind: true}
	})
}

// NewTableChecker returns a checker of [Table] histories. A key that is not live
// may be refused a slot only if the table can fill.
func NewTableChecker(canFill bool) *Checker[deadline.Extension] {
	step := func(old int64, e deadline.Extension) []int64 {
		if next, possible := e.Apply(old); possible && (canFill || !e.Full) {
			return []int64{next}
		}
		return nil
	}
	return newChecker(0, step, func(a, b int64) bool { return a == b })
}
