package trace

// merge returns sorted runs as one. Of requests with equal times, the earlier run's go first.
// A log is nearly in order, so most of a run is copied in one stretch.
func merge(runs [][]Request, count int) []Request {
	all, h := make([]Request, 0, count), make(cursors, len(runs))
	for i, run := range runs {
		h[i] = cursor{run[0].UnixNano, i}
	}
	for i := len(h) / 2; i >= 0; i-- {
		h.sink(i)
	}
	for ; len(h) > 0; h.sink(0) {
		top, rival := &h[0], h.earlierChild(0)
		run, n := runs[top.run], 1
		for n < len(run) && (len(h) == 1 || (cursor{run[n].UnixNano, top.run}).before(h[rival])) {
			n++
		}
		if all, runs[top.run] = append(all, run[:n]...), run[n:]; n < len(run) {
			top.time = run[n].UnixNano
		} else {
			runs[top.run], *top = nil, h[len(h)-1]
			h = h[:len(h)-1]
		}
	}
	return all
}

// A cursor is the time of a run's next request.
type cursor struct {
	time int64
	run  int
}

func (c cursor) before(other cursor) bool {
	return c.time < other.time || c.time == other.time && c.run < other.run
}

// cursors are a heap, with the earliest on top.
type cursors []cursor

// earlierChild may return an index past the end.
func (h cursors) earlierChild(parent int) int {
	child := 2*parent + 1
	if child+1 < len(h) && h[child+1].before(h[child]) {
		child++
	}
	return child
}

func (h cursors) sink(i int) {
	for child := h.earlierChild(i); child < len(h) && h[child].before(h[i]); i, child = child, h.earlierChild(child) {
		h[i], h[child] = h[child], h[i]
	}
}
