//go:build schedule

package schedule

import "math/rand/v2"

// Suspend stops each thread before each of its steps, until all the others have
// finished, and then lets it finish. Code that makes one thread wait for another
// fails with [ErrNoProgress].
//
// It does so once with the thread running first, and once for each of that many
// random schedules, which reach the steps that only contention brings about.
func Suspend(program Program, shuffles int) (schedules int, err error) {
	s := newSearch(program)
	for victim := range s.serial.threads {
		s.suspendEverywhere(victim, func() policy {
			return func(_ *run, among threadSet) int { return among.from(victim) }
		})
		for seed := range uint64(shuffles) {
			s.suspendEverywhere(victim, func() policy { return shuffled(rand.New(rand.NewPCG(seed, 0))) })
		}
	}
	return s.schedules, s.err
}

func (s *search) suspendEverywhere(victim int, newPolicy func() policy) {
	for after, suspended := 0, true; suspended && s.err == nil; after++ {
		pick := newPolicy()
		suspended = false
		s.try(func(r *run, among threadSet) int {
			others := among &^ only(victim)
			if among.has(victim) && r.threads[victim].steps == after && others != 0 {
				among, suspended = others, true
			}
			return pick(r, among)
		})
	}
}
