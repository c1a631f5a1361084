package overflow

// An Outcome is the result of a write.
type Outcome uint8

const (
	// Raced means that the caller must read and decide again. Some cells may have
	// risen, which errs strict.
	Raced Outcome = iota
	// Added means that the cost is recorded.
	Added
	// NoMemory means that the limit's class has no sketch and cannot get one. Nothing
	// is recorded, so the caller must deny the request.
	NoMemory
)

// Add charges cost, whether or not it fits, and invalidates the reading.
//
// Of two racing charges of one key that are both Added, one has seen the other. Within a
// sketch, compare-and-swap ensures that. Across sketches, each writes its own and then
// reads the others again.
func (r *Reading) Add(cost uint64) Outcome {
	s := r.store
	switch {
	case cost == 0:
		return Added
	case !s.beginWrite(r.list):
		return Raced
	case r.target == nil:
		if s.addSketch(r.list, &r.limit, s.chooseInitialBytes(&r.limit)) == NoMemory {
			return NoMemory
		}
		return Raced
	}
	// Raise may have set an amount above the cell's maximum, which approx would write as it is.
	r.own.Amounts[0] = min(r.own.Amounts[0], r.maxAmount)
	if !r.own.Add(r.others.deficit+r.toAmount(cost)) || r.summarizeOthers().checksum != r.others.checksum || s.list.Load() != r.list {
		return Raced
	}
	// The amount varies the sample, so that no one key pays for it on every charge.
	if (r.fingerprint+r.own.Amounts[0]/r.price)%occupancyInterval == 0 {
		s.growIfLoaded(r.list, r.target, r.own.At)
	}
	return Added
}

// Excess returns the units of cost that [Reading.Add] would not enforce: those above a window's
// capacity, which expire with the rest, or above what a bucket's cell holds. Call it before Add.
func (r *Reading) Excess(cost uint64) uint64 {
	if r.keep > 0 {
		return subtract(cost, subtract(r.limit.Capacity, r.Used()))
	}
	return subtract(cost, subtract(r.maxAmount, r.own.Amounts[0]+r.others.deficit)/r.price)
}
