package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/debug"

	"github.com/weir/weir/cmd/weir/internal/replay"
	"github.com/weir/weir/cmd/weir/internal/report"
	"github.com/weir/weir/cmd/weir/internal/trace"
)

const (
	outputBufferBytes = 64 << 10
	// replayGCPercent bounds garbage. The requests hold no pointers, so a collection costs little.
	replayGCPercent = 40
)

func runReplay(args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	o, err := parseReplayOptions(args)
	if err != nil {
		return usageError{err}
	}
	defer debug.SetGCPercent(debug.SetGCPercent(replayGCPercent))
	policies, err := o.policies()
	if err != nil {
		return err
	}
	log, err := o.readLogs(stdin, stderr)
	if err != nil {
		return err
	}
	defer func() { // last, so that no long output hides them
		for _, warning := range report.Warnings(log) {
			fmt.Fprintln(stderr, "weir:", warning)
		}
	}()

	// The buffer keeps its first error for Flush to report.
	out := bufio.NewWriterSize(stdout, outputBufferBytes)
	flush := func(err error) error {
		if err = cmp.Or(err, out.Flush()); err != nil {
			return fmt.Errorf("writing the result: %w", err)
		}
		return nil
	}
	if o.decisions {
		screen := stderr
		if isTerminal(stdout) { // the decisions are scrolling past
			screen = io.Discard
		}
		p := startProgress(screen, "Deciding", int64(len(log.Requests)), "")
		defer p.finish()
		return flush(report.Decisions(out, log, policies[0].Decisions(log, p.add)))
	}
	summary, err := o.summarize(log, policies, stderr)
	if err != nil {
		return err
	}
	write := summary.WriteText
	if o.json {
		write = summary.WriteJSON
	}
	return errors.Join(flush(write(out)), writePage(o.html, summary))
}

// policies also has the logs read for the rule file, if there is one.
func (o *replayOptions) policies() (policies []*replay.Policy, err error) {
	for _, limit := range o.limits {
		p, err := replay.OfLimit(limit)
		if err != nil {
			return nil, err
		}
		policies = append(policies, p)
	}
	if o.ruleFile == "" {
		return policies, nil
	}
	file, err := os.Open(o.ruleFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	p, err := replay.OfRules(o.ruleFile, file, o.reading.Clients)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", o.ruleFile, err)
	}
	o.reading.Rules = p.Rules
	return append(policies, p), nil
}

func (o *replayOptions) summarize(log *trace.Trace, policies []*replay.Policy, stderr io.Writer) (s *report.Summary, err error) {
	s = new(report.Summary)
	for _, path := range o.files {
		s.Files = append(s.Files, nameOf(path))
	}
	if o.goal != nil {
		p := startProgress(stderr, "Fitting", 0, "requests tried")
		s.Suggestion, err = replay.Suggest(log, *o.goal, o.horizon, p.add)
		if p.finish(); err != nil {
			return nil, err
		}
	}
	p := startProgress(stderr, "Deciding", int64(len(log.Requests))*int64(len(policies)), "")
	defer p.finish()
	if s.Comparison = replay.Compare(log, policies, p.add); s.Suggestion != nil {
		s.Results = append(s.Results, s.Suggestion.Result)
	}
	return s, nil
}

// writePage keeps the page private, as its keys may be secrets.
func writePage(path string, summary *report.Summary) error {
	if path == "" {
		return nil
	}
	var page bytes.Buffer
	if err := summary.WriteHTML(&page); err != nil {
		return err
	}
	// WriteFile keeps the mode of a file that is already there.
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o600)
}
