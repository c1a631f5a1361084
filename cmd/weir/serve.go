package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/weir/weir/cmd/weir/internal/serve"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/prefetch"
)

const (
	defaultServeLimit = "10/s burst=20"
	defaultMaxMiB     = engine.DefaultMaxBytes >> 20
	redisVariable     = "WEIR_REDIS"
)

var serveUsage = `Usage: weir serve [--limit SPEC | --config FILE] [--upstream URL] [FLAGS]

Limits each client's requests, and passes on those that it admits. With no upstream it
answers them with 200, for a proxy that asks it first (nginx's auth_request, or forward auth).

  --listen ADDR           where clients connect (default ` + serve.DefaultListen + `)
  --upstream URL          the server to pass requests to
  --limit SPEC            what each client address may spend (default "` + defaultServeLimit + `")
  --config FILE           a rule file, which SIGHUP reloads
  --check                 check the flags and the rule file, and exit

` + clientUsage + `
  --deny-status CODE      the status of a denial (default 429; auth_request needs 403)
  --fields NAME           rate-limit headers: draft (the default), legacy, both or none

  --redis URL             share the limits with a fleet, as in redis://host:6379/0. For a
                          URL with a password, set ` + redisVariable + ` instead
  --outage NAME           while Redis is down: share (the default), allow or deny
  --nodes N               the fleet's size, until Redis has counted it (default 1)
  --state FILE            keep usage through restarts, without Redis
  --save-every TIME       how often to write that file, besides at shutdown (default 1m)
  --max-memory MIB        the cap on the limiters' memory (default ` + strconv.Itoa(defaultMaxMiB) + `)

  --admin ADDR            metrics, health, top keys and resets, or "off" (default ` + serve.DefaultAdmin + `)
  --timeout TIME          how long a client or the upstream may stall (default 1m)
  --grace TIME            how long requests have to finish at shutdown (default 25s)
`

var outagePolicies = map[string]prefetch.Policy{"share": prefetch.LocalShare, "allow": prefetch.AllowAll, "deny": prefetch.DenyAll}

func runServe(args []string, _ io.Reader, stdout, stderr io.Writer) error {
	cfg, check, err := parseServeFlags(args)
	if err != nil {
		return usageError{err}
	}
	cfg.Log = slog.New(slog.NewTextHandler(stderr, nil))
	if check {
		return serve.Check(cfg, stdout)
	}

	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	defer signal.Stop(reloads)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return serve.Run(ctx, cfg, reloads, stdout)
}

func parseServeFlags(args []string) (cfg serve.Config, check bool, err error) {
	var clients httplimit.ClientOptions
	var upstream, outage string
	var maxMiB int64
	flags := newFlagSet()
	flags.StringVar(&cfg.Listen, "listen", "", "")
	flags.StringVar(&upstream, "upstream", "", "")
	flags.Func("limit", "", func(spec string) (err error) {
		if cfg.Limit != (engine.Limit{}) {
			return errors.New("it is given twice: for several limits, use --config")
		}
		return cfg.Limit.UnmarshalText([]byte(spec))
	})
	flags.StringVar(&cfg.RuleFile, "config", "", "")
	flags.BoolVar(&check, "check", false, "")
	addClientFlags(flags, &clients)
	flags.IntVar(&cfg.DenyStatus, "deny-status", 0, "")
	flags.Func("fields", "", func(name string) error { return cfg.Fields.UnmarshalText([]byte(name)) })
	flags.StringVar(&cfg.Redis, "redis", os.Getenv(redisVariable), "")
	flags.StringVar(&outage, "outage", "share", "")
	flags.IntVar(&cfg.Rules.Prefetch.Nodes, "nodes", 0, "")
	flags.StringVar(&cfg.Rules.StateFile, "state", "", "")
	flags.DurationVar(&cfg.SaveEvery, "save-every", time.Minute, "")
	flags.Int64Var(&maxMiB, "max-memory", defaultMaxMiB, "")
	flags.StringVar(&cfg.Admin, "admin", "", "")
	flags.DurationVar(&cfg.Timeout, "timeout", time.Minute, "")
	flags.DurationVar(&cfg.Grace, "grace", 25*time.Second, "")

	operands, err := parseFlags(flags, args)
	if err != nil {
		return cfg, false, err
	}
	given := map[string]bool{}
	flags.Visit(func(f *flag.Flag) { given[f.Name] = true })
	policy, knownPolicy := outagePolicies[outage]
	switch {
	case len(operands) > 0:
		err = fmt.Errorf("%q is not a flag: put a limit that has spaces in quotes", operands[0])
	case given["limit"] && given["config"]:
		err = errors.New("give --limit or --config, not both")
	case given["config"] && cfg.RuleFile == "", given["upstream"] && upstream == "", given["redis"] && cfg.Redis == "", given["state"] && cfg.Rules.StateFile == "":
		err = errors.New("one of --config, --upstream, --redis and --state is empty: is a variable not set?")
	case given["deny-status"] && (cfg.DenyStatus < 400 || cfg.DenyStatus > 599):
		err = fmt.Errorf("--deny-status is %d: use 400 to 599", cfg.DenyStatus)
	case cfg.Redis != "" && given["state"]:
		err = errors.New("give --redis or --state, not both: Redis keeps the usage")
	case cfg.Redis == "" && (given["outage"] || given["nodes"]):
		err = errors.New("--outage and --nodes need --redis")
	case !knownPolicy:
		err = fmt.Errorf("--outage is %q: use share, allow or deny", outage)
	case maxMiB < 1 || maxMiB > 1<<30:
		err = fmt.Errorf("--max-memory is %d: give it in MiB, from 1", maxMiB)
	case cfg.SaveEvery <= 0 || cfg.Timeout <= 0 || cfg.Grace < 0 || cfg.Rules.Prefetch.Nodes < 0:
		err = errors.New("--save-every and --timeout must be above 0, and --grace and --nodes not below it")
	case upstream != "":
		cfg.Upstream, err = parseUpstream(upstream)
	}
	if err != nil {
		return cfg, false, err
	}
	if !given["limit"] {
		cfg.Limit, _ = engine.ParseLimit(defaultServeLimit) // it is valid
	}
	cfg.Rules.MaxBytes, cfg.Rules.Prefetch.Outage = maxMiB<<20, policy
	cfg.Rules.Clients, err = httplimit.NewClients(clients)
	return cfg, check, err
}

// parseUpstream does not repeat the URL, which may have a password.
func parseUpstream(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		return nil, errors.New("--upstream must be an http or https URL, such as http://127.0.0.1:3000")
	case u.User != nil:
		return nil, errors.New("--upstream has a user name, which would not be sent: leave it out")
	}
	return u, nil
}
