package rules

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"go.uber.org/atomic"

	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/prefetch"
)

// Options are what depends on where a rule file is used. The zero value suits one process
// that clients connect to directly.
type Options struct {
	// Clients finds a request's address. Set it behind a proxy.
	Clients *httplimit.Clients
	// MaxBytes caps the memory of all the rules together. The default is [engine.DefaultMaxBytes].
	MaxBytes int64
	// StateFile is where [Set.Save] keeps usage, and [New] restores it from if the file exists.
	StateFile string

	// The rest are as in [engine.Config], for every rule.
	TopKeys   bool
	Authority prefetch.Authority
	Prefetch  prefetch.Options
	Clock     engine.Clock
}

// A Set enforces a rule file. It is an [engine.Gate] of HTTP requests, and is safe for concurrent use.
type Set struct {
	options Options
	budget  *engine.Budget
	// free gives exempt requests a ticket that can be settled like any other, under a name that no rule can have.
	free    *engine.Limiter[bool]
	current atomic.Pointer[table]
	// changing is held to reload or save. No decision takes it.
	changing sync.Mutex
}

// A table is the rules that are in force.
type table struct {
	exempt conditions
	rules  []*Rule
}

// A Rule is one of a [Set]'s.
type Rule struct {
	// Limiter has the rule's name, and stays the same through reloads while that does.
	Limiter *engine.Limiter[httplimit.Key]

	spec    *spec
	clients *httplimit.Clients
	key     keyReader
	layer   engine.Layer[[]Match]
	index   uint64  // in the file
	groups  *groups // the file's
	// own is this version's directory, and consulted the one that the limiter goes by.
	own       *directory
	consulted *atomic.Pointer[directory]
}

// New reads a rule file. A fault in it is an [*Error].
func New(file io.Reader, options Options) (*Set, error) {
	options.Clients = cmp.Or(options.Clients, new(httplimit.Clients))
	switch {
	case options.MaxBytes < 0:
		return nil, fmt.Errorf("rules: Options.MaxBytes is %d: it cannot be negative", options.MaxBytes)
	case options.StateFile != "" && options.Authority != nil:
		return nil, errors.New("rules: an authority keeps the usage, so there is none for a state file: choose one")
	}
	s := &Set{options: options, budget: engine.NewBudget(cmp.Or(options.MaxBytes, engine.DefaultMaxBytes))}
	s.free, _ = engine.New(engine.Config[bool]{Name: "(none)", Limit: engine.Unlimited()}) // that is valid
	s.current.Store(new(table))
	state, err := openState(options.StateFile)
	if err != nil {
		return nil, err
	}
	defer state.close()
	if err := s.load(file, state); err != nil {
		return nil, err
	}
	return s, nil
}

// Reload replaces the rules while requests go on. A rule that keeps its name keeps its keys'
// usage, as with [engine.Limiter.SetLimit]. After an error, the old rules are still in force.
func (s *Set) Reload(file io.Reader) error { return s.load(file, nil) }

// Rules returns those that are in force, in the file's order.
func (s *Set) Rules() []*Rule { return slices.Clone(s.current.Load().rules) }

// Close closes every rule's limiter. It does not save.
func (s *Set) Close() error {
	closeExcept(s.current.Load().rules, nil)
	return nil
}

func closeExcept(rules, kept []*Rule) {
	for _, r := range rules {
		if !slices.ContainsFunc(kept, func(k *Rule) bool { return k.Limiter == r.Limiter }) {
			r.Limiter.Close()
		}
	}
}
