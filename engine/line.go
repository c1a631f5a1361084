package engine

import (
	"container/list"
	"time"
)

// Booking a whole line again for each change would take quadratic time. A line longer
// than shortLine therefore saves changes up, until it has one for every waitersPerChange,
// or has rested for a while.
const (
	shortLine        = 64
	waitersPerChange = 16
	restPerWaiter    = 20 * time.Microsecond
)

// A line is one key's waiters, oldest first. They are kept in order by their bookings,
// and need the line only when what lies before them changes: it then takes back their
// bookings, makes the change, and books them again.
type line struct {
	list.List
	// asker is the first that is unbooked, or nil. It asks again for them all.
	asker *list.Element
	// The changes that it has saved up:
	settlements []settlement
	abandoned   int
	rebookedAt  int64
	// reminded is set while a timer is on its way to make them.
	reminded bool
}

// join books a newcomer, who stays until it is taken out with [line.leave].
func (l *line) join(w *waiter) *list.Element {
	place := l.PushBack(w)
	w.book()
	if w.stage == unbooked && l.asker == nil {
		l.asker = place
	} else if w.stage == booked && l.asker != nil {
		l.MoveBefore(place, l.asker) // bookings can be taken back only in their own order
	}
	if w.stage != unbooked || l.asker == place {
		w.setAlarm()
	}
	return place
}

// leave takes out a waiter, but for a booking that it has abandoned.
func (l *line) leave(place *list.Element, now int64) {
	asked := l.asker == place
	if asked {
		l.asker = place.Next()
	}
	if w := place.Value.(*waiter); w.stage == abandoned {
		l.abandoned++
	} else {
		l.Remove(place)
	}
	if l.needsRebooking(now) {
		l.unbook()
		l.book()
	} else if asked {
		l.book()
	}
}

func (l *line) changes() int { return len(l.settlements) + l.abandoned }

func (l *line) rest() time.Duration { return time.Duration(l.Len()) * restPerWaiter }

func (l *line) needsRebooking(now int64) bool {
	changes, rested := l.changes(), time.Duration(now-l.rebookedAt) >= l.rest()
	return changes > 0 && (l.Len() <= shortLine || changes*waitersPerChange >= l.Len() || rested)
}

type settlementResult struct {
	given bool
	err   error
}

// unbook takes back every booking that it can, and makes the changes saved up. It
// returns the result of the last of those.
func (l *line) unbook() (last settlementResult) {
	var waiting []*waiter
	var run []charge
	for next := l.Front(); next != nil; {
		place := next
		next = place.Next()
		switch w := place.Value.(*waiter); {
		case w.stage == abandoned:
			l.Remove(place)
			fallthrough
		case w.stage == booked && !w.isDue():
			waiting, run = append(waiting, w), append(run, charge{w.receipt, w.req.cost})
		}
	}
	kept := len(run)
	if kept > 0 {
		kept -= unbook(run)
	}
	for i, w := range waiting {
		switch {
		case w.stage == abandoned && i < kept:
			run[i].refund(w.req.cost, false)
		case w.stage == abandoned:
		case i < kept:
			w.rule.core.waiters.reserveUntil(w.due) // it keeps its time, as a reservation does
		default:
			w.stage = unbooked
			w.clearAlarm()
		}
	}
	for i := range l.settlements {
		last.given, last.err = l.settlements[i].apply(true)
	}
	l.settlements, l.abandoned, l.asker = nil, 0, l.Front()
	return last
}

// forget makes the waiters whose bookings could not be taken back book again too. It is
// for a key that is about to be reset.
func (l *line) forget() {
	for place := l.Front(); place != nil; place = place.Next() {
		if w := place.Value.(*waiter); w.stage == booked && !w.isDue() {
			w.stage = unbooked
			w.clearAlarm()
		}
	}
}

// book goes through the unbooked in order, until one has to ask again.
func (l *line) book() {
	for ; l.asker != nil; l.asker = l.asker.Next() {
		if w := l.asker.Value.(*waiter); w.stage == unbooked {
			w.book()
			w.setAlarm()
			if l.rebookedAt = w.now; w.stage == unbooked {
				return
			}
		}
	}
}
