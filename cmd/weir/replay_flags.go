package main

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/cmd/weir/internal/replay"
	"github.com/weir/weir/cmd/weir/internal/trace"
	"github.com/weir/weir/engine"
	"github.com/weir/weir/engine/httplimit"
)

const replayUsage = `Usage: weir replay [--limit SPEC]... [--config FILE] [--suggest [GOAL]] [FLAGS] FILE...

Decides the requests of logs in time order, and shows what each limit would have done.

  --limit SPEC            what each key may spend, such as 100/s or "10/m burst=20"; may be repeated.
                          The algorithms are token-bucket (the default), leaky-bucket,
                          fixed-window, sliding-window, sliding-log and sliding-counter
  --config FILE           a rule file, as weir serve takes
  --suggest [GOAL]        find the tightest limit for a goal: "0.1% of clients" (the default),
                          or one such as "1% of requests"
  --horizon TIME          tightest means that a client can have least in this time (default 1m)

  --html FILE.html        also write a page with charts
  --json                  print the summary as one JSON object
  --decisions             print a JSON object for each request instead, under one limit

  --key FIELD             what to count by (default: the field key, or else the client's address);
                          may be repeated
  --cost FIELD            what a request is charged, such as bytes (default: the field cost, or else 1)
  --time FIELD            when it came
  --field USUAL=OWN       the log's name for a field that rules read, as in header:X-API-Key=token
  --time-unit UNIT        s, ms, us or ns, for times that are numbers (default: by their size)
  --date-order ORDER      dmy or mdy, for dates such as 01/02/2024
  --strict                stop at a line that cannot be read, instead of counting it

` + clientUsage + `
A FILE is a Common or Combined log, JSON lines (such as Caddy's and Traefik's), or CSV or TSV with
a header. It may be gzipped, and - is standard input. A date that names no zone is in UTC.
`

type replayOptions struct {
	limits          []engine.Limit
	ruleFile        string
	goal            *replay.Goal
	horizon         time.Duration
	html            string
	json, decisions bool
	files           []string
	reading         trace.Options
}

var timeUnits = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}

func parseReplayOptions(args []string) (o replayOptions, err error) {
	var clients httplimit.ClientOptions
	flags := newFlagSet()
	flags.Func("limit", "", func(spec string) error {
		limit, err := engine.ParseLimit(spec)
		o.limits = append(o.limits, limit)
		return err
	})
	flags.Func("config", "", func(path string) error {
		if o.ruleFile != "" || path == "" {
			return errors.New("give one rule file")
		}
		o.ruleFile = path
		return nil
	})
	flags.BoolFunc("suggest", "", func(text string) error {
		if text == "true" { // as package flag passes for no value
			text = "0.1% of clients"
		}
		goal, err := replay.ParseGoal(text)
		o.goal = &goal
		return err
	})
	flags.DurationVar(&o.horizon, "horizon", time.Minute, "")
	flags.StringVar(&o.html, "html", "", "")
	flags.BoolVar(&o.json, "json", false, "")
	flags.BoolVar(&o.decisions, "decisions", false, "")
	addReadingFlags(flags, &o.reading)
	addClientFlags(flags, &clients)

	if o.files, err = parseFlags(flags, withGoalJoined(args)); err != nil {
		return o, err
	}
	if o.reading.Clients, err = httplimit.NewClients(clients); err != nil {
		return o, err
	}
	return o, o.validate()
}

// withGoalJoined lets a goal follow --suggest after a space, though that flag needs no value.
func withGoalJoined(args []string) []string {
	i := slices.IndexFunc(args, func(arg string) bool { return arg == "--suggest" || arg == "-suggest" })
	if i < 0 || i+1 == len(args) || !strings.Contains(args[i+1], "%") || strings.HasPrefix(args[i+1], "-") {
		return args
	}
	return slices.Concat(args[:i], []string{"--suggest=" + args[i+1]}, args[i+2:])
}

func addReadingFlags(flags *flag.FlagSet, o *trace.Options) {
	flags.Func("key", "", func(name string) error {
		o.Key = append(o.Key, name)
		return nil
	})
	flags.StringVar(&o.Cost, "cost", "", "")
	flags.StringVar(&o.Time, "time", "", "")
	o.Renames = map[string]string{}
	flags.Func("field", "", func(pair string) error {
		usual, own, _ := strings.Cut(pair, "=")
		if o.Renames[usual] = own; own == "" || !slices.Contains([]string{"address", "method", "host", "path"}, usual) && !strings.HasPrefix(usual, "header:") {
			return errors.New("write address, method, host, path or header:NAME, then = and the log's name for it")
		}
		return nil
	})
	flags.Func("time-unit", "", func(name string) error {
		if o.Unit = timeUnits[name]; o.Unit == 0 {
			return errors.New("use s, ms, us or ns")
		}
		return nil
	})
	flags.Func("date-order", "", func(order string) error {
		if o.DateOrder = order; order != "dmy" && order != "mdy" {
			return errors.New("use dmy or mdy")
		}
		return nil
	})
	flags.BoolVar(&o.Strict, "strict", false, "")
}

func (o *replayOptions) validate() error {
	policies := len(o.limits)
	if o.ruleFile != "" {
		policies++
	}
	for i, file := range o.files {
		if slices.Contains(o.files[:i], file) {
			return fmt.Errorf("%q is given twice, which would double its requests", file)
		}
	}
	switch extension := strings.ToLower(filepath.Ext(o.html)); {
	case policies == 0 && o.goal == nil:
		return errors.New("give a --limit, such as --limit 10/m, or --config or --suggest")
	case o.html != "" && extension != ".html" && extension != ".htm": // or a forgotten name would overwrite the log
		return fmt.Errorf("--html takes the page's file name, which must end in .html, and not %q", o.html)
	case len(o.files) == 0:
		return errors.New("give a FILE, or - for standard input")
	case o.json && o.decisions:
		return errors.New("give --json or --decisions, not both")
	case o.decisions && (policies != 1 || o.goal != nil || o.html != ""):
		return errors.New("--decisions takes one --limit or --config, and neither --suggest nor --html")
	case o.horizon <= 0:
		return errors.New("--horizon must be above 0")
	}
	return nil
}
