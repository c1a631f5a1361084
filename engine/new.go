package engine

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/weir/weir/engine/internal/fingerprint"
)

// New returns a limiter, or an error that names the field of cfg that is wrong.
func New[K comparable](cfg Config[K]) (*Limiter[K], error) {
	l, err := build(cfg)
	if err != nil {
		return nil, fmt.Errorf("engine: %w", err)
	}
	l.start(cfg)
	return l, nil
}

func (c Config[K]) validate() error {
	if err := c.Limit.Validate(); err != nil {
		return fmt.Errorf("Config.Limit: %w", err)
	}
	if c.Plans != nil && c.Plan == nil {
		return errors.New("Config.Plan: not set, so no key would be on any of Config.Plans: give a function from a key to its plan's name")
	}
	if err := c.validateFleet(); err != nil {
		return err
	}
	return c.validateSteering()
}

// build returns a limiter that has no timer yet.
func build[K comparable](cfg Config[K]) (l *Limiter[K], err error) {
	l = &Limiter[K]{limitOf: cfg.LimitFunc, planOf: cfg.Plan}
	if l.hasher, err = fingerprint.New[K](); err != nil {
		return nil, fmt.Errorf("key type %v: %w", reflect.TypeFor[K](), err)
	}
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	if cfg.Snapshots {
		if err := l.hasher.MakeLasting(fingerprint.NewSecret()); err != nil {
			return nil, fmt.Errorf("key type %v cannot be saved in a snapshot: %w", reflect.TypeFor[K](), err)
		}
	}
	memory, err := cfg.memoryPlan()
	if err != nil {
		return nil, err
	}
	c := newCore(cfg.Name, cfg.Clock, memory)
	defer func() {
		if err != nil {
			c.release()
		}
	}()
	c.selects = cfg.LimitFunc != nil || cfg.Plan != nil
	c.shadow.Store(cfg.Shadow)
	if c.steering.shedAbove = cfg.ShedAbove; cfg.WarmUp > 0 {
		c.steering.set(1, coldShare)
		c.steering.warmsUp = true
	}
	if cfg.InitialUsage > 0 || cfg.WarmUp > 0 || cfg.ShedAbove > 0 { // otherwise a caller's clock starts at the first decision
		c.coldStart = coldStart{cfg.InitialUsage, c.clock.Exact()}
		c.settings.Store(&settings{isGoverned: c.updatePace(), throttle: 1})
	}
	if cfg.Authority != nil {
		if l.digester, err = fingerprint.NewDigester[K](); err != nil {
			return nil, fmt.Errorf("key type %v cannot be shared through an authority: %w", reflect.TypeFor[K](), err)
		}
		if err := c.join(cfg.Authority, cfg.Prefetch); err != nil {
			return nil, err
		}
	}
	if err := c.validateLimit(cfg.Limit); err != nil {
		return nil, fmt.Errorf("Config.Limit: %w", err)
	}
	if err := c.openTable(cfg.Limit); err != nil {
		return nil, err
	}
	if err := c.setPlans(cfg.Plans, 0); err != nil {
		return nil, fmt.Errorf("Config.Plans: %w", err)
	}
	isPlain := l.hasher.Plain() && cfg.Plan == nil && !cfg.TopKeys && cfg.Authority == nil
	l.plain, l.hasOnlyLimitFunc = isPlain && cfg.LimitFunc == nil, isPlain && cfg.LimitFunc != nil
	if l.core = c; cfg.TopKeys {
		l.top = newTopKeys[K](c.clock.Simulated())
	}
	return l, nil
}

func (l *Limiter[K]) start(cfg Config[K]) {
	if cfg.WarmUp > 0 {
		l.core.warmUp(cfg.WarmUp)
	}
	if l.core.fleet != nil {
		l.core.fleet.Start()
	}
}
