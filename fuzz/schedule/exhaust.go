//go:build schedule

package schedule

// Exhaust runs at least one schedule from every class of equivalent ones. Two
// are equivalent if they differ only in the order of steps that commute: those
// on different words, and reads, which a failed compare-and-swap is too.
//
// This is dynamic partial-order reduction with source sets and sleep sets. After
// each run it finds the pairs of steps that raced, and plans a run that reverses
// each pair.
func Exhaust(program Program) (schedules int, err error) {
	s := newSearch(program)
	var p path
	order := newCausality()
	for s.err == nil {
		fresh := max(len(p)-1, 0)
		s.try(p.replay(p.extendAwake))
		if s.err != nil {
			break
		}
		for earlier, openers := range order.races(s.trace[:len(p)], fresh) {
			if f := &p[earlier]; f.wanted&openers == 0 {
				f.wanted |= only(openers.from(0))
			}
		}
		if !p.backtrack(s.trace) {
			break
		}
	}
	return s.schedules, s.err
}

// extendAwake chooses a thread that is not asleep. If all are, the rest of the
// run can show nothing new, and stays off the path.
func (p *path) extendAwake(r *run, among threadSet) int {
	if len(r.trace) > len(*p) {
		return carryOn(r, among)
	}
	f := p.sleepers(r)
	if among&^f.spent == 0 {
		return carryOn(r, among)
	}
	f.chosen = carryOn(r, among&^f.spent)
	f.wanted = only(f.chosen)
	*p = append(*p, f)
	return f.chosen
}

// sleepers returns the next fork. A thread that was spent at the last one stays
// so if its step commutes with the one taken, since that order has been run.
func (p *path) sleepers(r *run) (next fork) {
	if len(*p) == 0 {
		return next
	}
	last, taken := (*p)[len(*p)-1], r.trace[len(r.trace)-1]
	for id, t := range r.threads {
		conflicts := t.pending == taken.word && (taken.wrote || last.writers.has(id))
		if last.spent.has(id) && !conflicts {
			next.spent |= only(id)
		}
	}
	next.writers = last.writers & next.spent
	return next
}
