//go:build schedule

package schedule

// Preempt runs every schedule that switches away from an unfinished thread at
// most bound times.
func Preempt(program Program, bound int) (schedules int, err error) {
	s := newSearch(program)
	var p path
	for s.err == nil {
		left := bound
		follow := p.replay(func(r *run, among threadSet) int {
			f := fork{chosen: carryOn(r, among)}
			if left > 0 || !midTurn(r) {
				f.wanted = among
			}
			p = append(p, f)
			return f.chosen
		})
		s.try(func(r *run, among threadSet) int {
			chosen := follow(r, among)
			if midTurn(r) && chosen != r.current {
				left--
			}
			return chosen
		})
		if s.err == nil && !p.backtrack(s.trace) {
			break
		}
	}
	return s.schedules, s.err
}

// midTurn reports whether the thread that took the last step has more to take.
func midTurn(r *run) bool {
	return len(r.trace) > 0 && r.runnable.has(r.current)
}
