//go:build unix

package main

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// A replayCell is a log, and what weir replay is asked of it.
type replayCell struct {
	name              string
	format            logFormat
	lines, clients    int
	gzipped, shuffled bool
	flags             []string // the default is one limit
}

var replayCells = []replayCell{
	{name: "CSV", format: csvLog, lines: 5e6, clients: 1e5},
	{name: "CSV", format: csvLog, lines: 50e6, clients: 1e6},
	{name: "Combined", format: combinedLog, lines: 5e6, clients: 1e5},
	{name: "Combined", format: combinedLog, lines: 50e6, clients: 1e6},
	{name: "CSV, RFC 3339", format: datedLog, lines: 5e6, clients: 1e5},
	{name: "CSV, shuffled", format: csvLog, lines: 5e6, clients: 1e5, shuffled: true},
	{name: "Combined, gzipped", format: combinedLog, lines: 5e6, clients: 1e5, gzipped: true},
	{name: "Caddy's JSON", format: caddyLog, lines: 5e6, clients: 1e5},
	{name: "Combined, four rules", format: combinedLog, lines: 5e6, clients: 1e5, flags: []string{"--config=../examples/rules.yaml"}},
	{name: "CSV, three limits and a page", format: csvLog, lines: 5e6, clients: 1e5,
		flags: []string{"--limit=10/m", "--limit=1/s leaky-bucket queue=20", "--limit=100/h sliding-window", "--html"}},
	{name: "CSV, --suggest", format: csvLog, lines: 5e6, clients: 1e5, flags: []string{"--suggest"}},
	{name: "CSV, --suggest by requests", format: csvLog, lines: 5e6, clients: 1e5, flags: []string{"--suggest=1% of requests"}},
}

func (c replayCell) title() string { return "replay, " + shortCount(c.lines) + " " + c.name }

// replay times the command from start to exit, on files that it has just written.
func (s *session) replay(ctx context.Context) error {
	cells := slices.DeleteFunc(slices.Clone(replayCells), func(c replayCell) bool { return s.quick || !s.cells.MatchString(c.title()) })
	if len(cells) == 0 {
		return nil
	}
	dir, err := buildWeir(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	t := table{caption: "weir replay. Memory is the process's peak, keys and all, over the lines.", columns: []string{"cell", "keys", "million lines a second", "bytes a line"}}
	for _, c := range cells {
		if err := c.writeLog(filepath.Join(dir, "log")); err != nil {
			return err
		}
		var rates, sizes []float64
		var keys int
		for range min(s.rounds, maxFillRounds) {
			took, peak, found, err := c.run(ctx, dir)
			if err != nil {
				return fmt.Errorf("%s: %w", c.title(), err)
			}
			keys, rates, sizes = found, append(rates, float64(c.lines)/1e6/took.Seconds()), append(sizes, float64(peak)/float64(c.lines))
		}
		t.row(c.title(), fmt.Sprint(keys), fmt.Sprintf("%.2f", median(rates)), fmt.Sprintf("%.1f", slices.Max(sizes)))
	}
	return nil
}

func (c replayCell) writeLog(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if c.gzipped {
		packed := gzip.NewWriter(file)
		err = errors.Join(c.format.write(packed, c.lines, c.clients, c.shuffled), packed.Close())
	} else {
		err = c.format.write(file, c.lines, c.clients, c.shuffled)
	}
	return errors.Join(err, file.Sync(), file.Close())
}

func (c replayCell) run(ctx context.Context, dir string) (took time.Duration, peakBytes int64, keys int, err error) {
	args := append([]string{"replay", "--json", filepath.Join(dir, "log")}, c.flags...)
	if c.flags == nil {
		args = append(args, "--limit=10/m")
	} else if slices.Contains(c.flags, "--html") {
		args = append(args, filepath.Join(dir, "page.html"))
	}
	cmd, start := exec.CommandContext(ctx, filepath.Join(dir, "weir"), args...), time.Now()
	output, err := cmd.Output()
	took = time.Since(start)
	var summary struct{ Requests, Keys int }
	if err = errors.Join(err, json.Unmarshal(output, &summary)); err != nil {
		return 0, 0, 0, err
	} else if summary.Requests != c.lines {
		return 0, 0, 0, fmt.Errorf("it read %d requests", summary.Requests)
	}
	peakBytes = int64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // it is 32 bits on some systems
	if runtime.GOOS != "darwin" {
		peakBytes <<= 10
	}
	return took, peakBytes, summary.Keys, nil
}
