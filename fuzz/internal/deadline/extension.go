package deadline

// An Extension is a call to [Table.Extend] and what came of it.
type Extension struct {
	By     int64
	At     int64 // when it took effect: the clock's time, or a later epoch
	Left   int64 // until the old deadline, or 0 if that had passed
	Blind  bool  // Left is not known
	Full   bool  // the key got no slot
	RoomAt int64 // when a full table promises one
}

// Apply is the table's sequential model. It returns the deadline that follows
// from a key's old one, 0 for a new key, and whether e could have come of that.
func (e Extension) Apply(deadline int64) (next int64, possible bool) {
	switch {
	case e.Blind:
		return deadline + e.By, true
	case e.Left != max(deadline-e.At, 0):
		return deadline, false
	case e.Full:
		return deadline, e.Left == 0 // a live key keeps its slot
	case e.By == 0:
		return deadline, true
	default:
		return e.At + e.Left + e.By, true
	}
}
