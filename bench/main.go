//go:build unix

// Bench prints weir beside its peers, as Markdown tables.
//
// Every contender runs in a process of its own, which is suspended between its
// turns, so that none pays for another's garbage. Turns are interleaved, and a
// figure is the median of a contender's turns.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A session is one run of the command.
type session struct {
	contenders  []contender
	cells, only *regexp.Regexp
	quick       bool
	rounds      int
	turn        time.Duration
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var s session
	var cells, only regexp.Regexp
	flag.BoolVar(&s.quick, "quick", false, "run a subset, with the token bucket alone, in about a minute")
	flag.TextVar(&cells, "cells", regexp.MustCompile(""), "run the rows whose names match this `regexp`")
	flag.TextVar(&only, "only", regexp.MustCompile(""), "run the contenders whose names match this `regexp`")
	flag.IntVar(&s.rounds, "rounds", 0, "turns for each contender in a cell (default 5, or 3 with -quick)")
	flag.DurationVar(&s.turn, "turn", 0, "length of a turn (default 50ms, or 25ms with -quick)")
	worker := flag.String("worker", "", "serve as this contender's process (used by the command itself)")
	flag.Parse()
	if *worker != "" {
		return serve(*worker, os.Stdin, os.Stdout)
	}

	s.cells, s.only = &cells, &only
	s.contenders = slices.DeleteFunc(slices.Clone(contenders), func(c contender) bool {
		return !only.MatchString(c.name) || s.quick && only.String() == "" && c.role == variant
	})
	if len(s.contenders)+len(s.among(layered))+len(s.among(middlewares)) == 0 {
		return fmt.Errorf("-only %q matches no contender", &only)
	}
	rounds, turn := 5, 50*time.Millisecond
	if s.quick {
		rounds, turn = 3, 25*time.Millisecond
	}
	if s.rounds <= 0 {
		s.rounds = rounds
	}
	if s.turn <= 0 {
		s.turn = turn
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Printf("%s %s/%s, %d cores, medians of %d turns of %v\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0), s.rounds, s.turn)
	for _, section := range []func(context.Context) error{s.speed, s.untuned, s.layers, s.middleware, s.gateway, s.footprint, s.sweep, s.flood, s.falseDenials, s.restart, s.fleet, s.replay} {
		if err := section(ctx); err != nil {
			return err
		}
	}
	return nil
}

// largeSizes returns the key counts that outgrow the processor's caches.
func (s *session) largeSizes() []int {
	if s.quick {
		return []int{1e6}
	}
	return []int{1e6, 1e7}
}
