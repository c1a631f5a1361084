package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/weir/weir/engine/metrics"
	"github.com/weir/weir/engine/prefetch/redis"
	"github.com/weir/weir/engine/rules"
)

// inFlags gives the engine's advice in the command's terms.
var inFlags = strings.NewReplacer("MaxBytes, or the Budget", "--max-memory")

// A keeper loads, reloads and saves the rules.
type keeper struct {
	Config
	set       *rules.Set
	collector *metrics.Collector
	redis     goredis.UniversalClient

	reloading sync.Mutex
	// These are nil unless the last attempt failed.
	reloadErr, saveErr atomic.Pointer[error]
}

func newKeeper(cfg Config) (k *keeper, err error) {
	k = &keeper{Config: cfg}
	if cfg.Redis != "" {
		if k.redis, err = redisClient(cfg.Redis); err != nil {
			return nil, err
		}
		k.Rules.Authority = redis.New(k.redis, redis.Options{})
	}
	if k.Rules.Authority != nil {
		k.Rules.Prefetch.Logger = cfg.Log
	}
	k.collector, _ = metrics.New() // no two of none share a name
	err = k.read(func(file io.Reader) (err error) {
		k.set, err = rules.New(file, k.Rules)
		return err
	})
	if err != nil {
		k.close()
		return nil, err
	}
	return k, nil
}

// read gives the rule file to load, and then shows the new limiters to the collector.
func (k *keeper) read(load func(io.Reader) error) error {
	var file io.Reader = strings.NewReader(fmt.Sprintf("rules: [{name: default, limit: %q}]", k.Limit))
	if k.RuleFile != "" {
		opened, err := os.Open(k.RuleFile)
		if err != nil {
			return err
		}
		defer opened.Close()
		file = opened
	}
	switch err := load(file); {
	case errors.As(err, new(*rules.Error)):
		return fmt.Errorf("%s: %s", cmp.Or(k.RuleFile, "--limit"), inFlags.Replace(err.Error()))
	case err != nil:
		return err
	}
	var limiters []metrics.Limiter
	for _, rule := range k.set.Rules() {
		limiters = append(limiters, rule.Limiter)
	}
	return k.collector.Set(limiters...)
}

func (k *keeper) describe() string {
	switch count := len(k.set.Rules()); {
	case k.RuleFile == "":
		return fmt.Sprintf("%v for each client", k.Limit)
	case count == 1:
		return "1 rule from " + k.RuleFile
	default:
		return fmt.Sprintf("%d rules from %s", count, k.RuleFile)
	}
}

// tend returns when the context ends, or with a server's failure.
func (k *keeper) tend(ctx context.Context, reloads <-chan os.Signal, failures <-chan error) error {
	for saves := time.Tick(k.SaveEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-failures:
			return err
		case <-reloads:
			_ = k.reload() // it logs
		case <-saves:
			if err := k.save(); err != nil {
				k.Log.Error("the usage was not saved", "error", err)
			}
		}
	}
}

func (k *keeper) reload() error {
	k.reloading.Lock()
	defer k.reloading.Unlock()
	err := remember(&k.reloadErr, k.read(k.set.Reload))
	if err != nil {
		k.Log.Error("the old rules stay in force", "error", err)
	} else {
		k.Log.Info("reloaded", "enforcing", k.describe())
	}
	return err
}

func (k *keeper) save() error {
	if k.Rules.StateFile == "" {
		return nil
	}
	return remember(&k.saveErr, k.set.Save())
}

func remember(last *atomic.Pointer[error], err error) error {
	if err == nil {
		last.Store(nil)
	} else {
		last.Store(&err)
	}
	return err
}

func (k *keeper) close() {
	if k.set != nil {
		k.set.Close()
	}
	if k.redis != nil {
		k.redis.Close()
	}
}
