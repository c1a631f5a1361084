//go:build linux

package soak_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/weir/weir/engine"
)

type member struct{ user, team uint64 }

// addLayers holds users, whose plans change, and their teams to a limit each.
func (s *soak) addLayers() {
	const teammates = 3 // their team is the tighter limit
	const loner, largeTeam = teammates, 1
	budget, planTerms, teamTerms := engine.NewBudget(64<<20), newTerms(strict), newTerms(strict)
	version := 0
	plans := func(count int64) map[string]engine.Limit {
		version++ // one plan goes each time, and another comes
		return map[string]engine.Limit{"watched": slidingLog.limit(count), strconv.Itoa(version % 4): fixedWindow.limit(count)}
	}
	users := must(engine.New(engine.Config[uint64]{
		Name: "user", Budget: budget, Limit: slidingCounter.limit(strict), Plans: plans(strict), TopKeys: true,
		Plan: func(user uint64) string {
			if user <= loner {
				return "watched"
			}
			return strconv.Itoa(int(user % 4))
		},
	}))
	teams := must(engine.New(engine.Config[uint64]{
		Name: "team", Budget: budget, Limit: tokenBucket.limit(strict), Plans: map[string]engine.Limit{"large": tokenBucket.limit(100 * lax)},
		Plan: func(team uint64) string {
			if team == largeTeam {
				return "large"
			}
			return ""
		},
	}))
	s.t.Cleanup(func() { users.Close(); teams.Close() })
	gate := must(engine.NewLayers(
		engine.By(users, func(m member) uint64 { return m.user }),
		engine.By(teams, func(m member) uint64 { return m.team }),
	))
	s.repeat("changes of plans", 2*time.Second, func() error {
		return planTerms.flip(func(count int64) error { return users.SetPlans(plans(count)) })
	})

	call := func(m member, watches ...*watch) {
		s.every(tick, func(random *rand.Rand) {
			before, cost := now(), 1+random.Int64N(3)
			ticket, err := gate.Acquire(context.Background(), m, cost)
			s.check("Layers.Acquire", err)
			for _, w := range watches {
				w.record(before, cost, ticket.Allowed)
			}
		})
	}
	team := s.watch("layers, a team", tokenBucket.ceiling(teamTerms), teamTerms)
	for user := range uint64(teammates) {
		call(member{user: user}, team)
	}
	call(member{loner, largeTeam}, s.watch("layers, a user on a plan", slidingLog.ceiling(planTerms), planTerms))

	people := crowd{size: 10_000, arrived: loner}
	s.every(tick, steadily(func(random *rand.Rand) {
		for range 32 {
			gate.Allow(member{people.newcomer(), people.member(random)})
		}
		ticket := gate.Take(member{people.member(random), people.member(random)}, 2)
		ticket.Cancel()
	}))
}
