//go:build schedule

package schedule

import "math/rand/v2"

// Shuffle runs that many random schedules, the same ones every time.
func Shuffle(program Program, count int) (schedules int, err error) {
	return newSearch(program).sample(count, shuffled)
}

// Rotate runs that many periodic schedules, the same ones every time. Threads go
// in turn, each for a number of writes of its own. A livelock is a cycle that a
// random schedule soon falls out of, but one of the right period never does.
func Rotate(program Program, count int) (schedules int, err error) {
	s := newSearch(program)
	writes := 1 + s.serial.writes()
	return s.sample(count, func(random *rand.Rand) policy { return rotating(random, len(s.serial.trace), writes) })
}

func (s *search) sample(count int, newPolicy func(*rand.Rand) policy) (schedules int, err error) {
	random := rand.New(rand.NewPCG(1, 1))
	for s.schedules < count && s.err == nil {
		s.try(newPolicy(random))
	}
	return s.schedules, s.err
}

// shuffled switches threads at random: in some runs at every step, and in others
// seldom enough for a whole rebuild to pass a thread by.
func shuffled(random *rand.Rand) policy {
	meanTurn := 1 << random.IntN(7)
	return func(r *run, among threadSet) int {
		if midTurn(r) && among.has(r.current) && random.IntN(meanTurn) != 0 {
			return r.current
		}
		return among.random(random)
	}
}

// rotating gives each thread turns of a fixed length, up to maxWrites. A random
// start of up to maxLeadIn steps sets the phase.
func rotating(random *rand.Rand, maxLeadIn, maxWrites int) policy {
	draw := func() int { return 1 + random.IntN(1+random.IntN(maxWrites)) } // short cycles are likelier
	var turns [maxThreads]int
	for id := range turns {
		turns[id] = draw()
	}
	leadIn, atRandom, left := random.IntN(1+maxLeadIn), shuffled(random), draw()
	return func(r *run, among threadSet) int {
		if len(r.trace) <= leadIn {
			return atRandom(r, among)
		}
		if r.trace[len(r.trace)-1].wrote {
			left--
		}
		if left > 0 && among.has(r.current) {
			return r.current
		}
		next := among.from(r.current + 1)
		left = turns[next]
		return next
	}
}
