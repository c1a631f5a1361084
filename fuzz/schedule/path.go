//go:build schedule

package schedule

// A fork is the choice of a thread for one step.
type fork struct {
	chosen int
	wanted threadSet // to be chosen here, sooner or later
	spent  threadSet // chosen here before, or not worth choosing
	// writers are the spent threads whose step from here is a write.
	writers threadSet
}

// A path leads from the root of the tree of schedules to the one being run. A
// depth-first search replays it, and extends it to the end of the run.
type path []fork

// backtrack turns the path, which was run as trace, at its last fork with a
// thread left to try. It reports whether there was one.
func (p *path) backtrack(trace []step) bool {
	for i := len(*p) - 1; i >= 0; i-- {
		f := &(*p)[i]
		f.spent |= only(f.chosen)
		if trace[i].wrote {
			f.writers |= only(f.chosen)
		}
		if left := f.wanted &^ f.spent; left != 0 {
			f.chosen, *p = left.from(0), (*p)[:i+1]
			return true
		}
	}
	return false
}

// replay follows the path, and then leaves the choices to extend.
func (p *path) replay(extend policy) policy {
	return func(r *run, among threadSet) int {
		if len(r.trace) >= len(*p) {
			return extend(r, among)
		}
		chosen := (*p)[len(r.trace)].chosen
		if !among.has(chosen) {
			panic("schedule: the program is not deterministic")
		}
		return chosen
	}
}
