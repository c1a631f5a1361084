//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// manyClients has wrk speak for a million addresses.
const manyClients = `request = function()
  return wrk.format(nil, nil, {["X-Forwarded-For"] = "10." .. math.random(0, 15) .. "." .. math.random(0, 255) .. "." .. math.random(0, 255)})
end`

// A gatewayCell is a way to use weir serve.
type gatewayCell struct {
	name          string
	proxies, many bool
}

var gatewayCells = []gatewayCell{
	{"serve, proxying, 1 client", true, false},
	{"serve, proxying, 1M clients", true, true},
	{"serve, answering, 1 client", false, false},
	{"serve, answering, 1M clients", false, true},
}

// buildWeir returns a new directory that has the command.
func buildWeir(ctx context.Context) (dir string, err error) {
	if dir, err = os.MkdirTemp("", "weir-bench"); err != nil {
		return "", err
	}
	if output, err := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", dir, "./cmd/weir").CombinedOutput(); err != nil {
		os.RemoveAll(dir)
		return "", fmt.Errorf("building weir, from the directory above: %w: %s", err, output)
	}
	return dir, nil
}

// gateway runs the command under wrk, with a limit that admits everything and with none.
func (s *session) gateway(ctx context.Context) error {
	cells := slices.DeleteFunc(slices.Clone(gatewayCells), func(c gatewayCell) bool { return s.quick || !s.cells.MatchString(c.name) })
	if len(cells) == 0 {
		return nil
	}
	if _, err := exec.LookPath("wrk"); err != nil {
		fmt.Println("\nSkipped weir serve's table:", err)
		return nil
	}
	dir, err := buildWeir(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "many.lua"), []byte(manyClients), 0o600); err != nil {
		return err
	}

	t := table{caption: "Requests a second through weir serve, from wrk with 32 connections. Each share is the median over pairs of one-second turns.",
		columns: []string{"cell", "unlimited", "limited", "share", "with --fields none"}}
	for _, c := range cells {
		rates, err := c.run(ctx, dir, 5*s.rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		share := func(of []float64) string {
			shares := make([]float64, len(of))
			for i := range of {
				shares[i] = of[i] / rates[0][i]
			}
			return fmt.Sprintf("%.1f%%", 100*median(shares))
		}
		t.row(c.name, fmt.Sprintf("%.0f", median(rates[0])), fmt.Sprintf("%.0f", median(rates[1])), share(rates[1]), share(rates[2]))
	}
	return nil
}

// run returns each turn's rate: unlimited, limited, and limited with no headers.
func (c gatewayCell) run(ctx context.Context, dir string, turns int) (rates [3][]float64, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	flags, load := []string{"--trusted-proxy=127.0.0.1"}, []string{"-t1", "-c32", "-d1s"}
	if c.proxies {
		upstream, err := startServe(ctx, dir, "--limit=unlimited")
		if err != nil {
			return rates, err
		}
		flags = append(flags, "--upstream", upstream)
	}
	if c.many {
		load = append(load, "-s", filepath.Join(dir, "many.lua"))
	}
	deep := fmt.Sprintf("--limit=%d/%v", admitting.count, admitting.period)
	var urls [len(rates)]string
	for i, limit := range [][]string{{"--limit=unlimited"}, {deep}, {deep, "--fields=none"}} {
		if urls[i], err = startServe(ctx, dir, append(limit, flags...)...); err != nil {
			return rates, err
		}
	}
	for turn := range turns * len(urls) {
		i := (turn + turn/len(urls)) % len(urls) // none is always first
		report, err := exec.CommandContext(ctx, "wrk", append(load, urls[i])...).Output()
		match := regexp.MustCompile(`Requests/sec: +([\d.]+)`).FindSubmatch(report)
		if err != nil || match == nil || regexp.MustCompile(`Non-2xx|Socket errors`).Match(report) {
			return rates, fmt.Errorf("wrk reported %q, and ended with %v", report, err) //nolint:errorlint // it may be nil
		}
		rate, _ := strconv.ParseFloat(string(match[1]), 64) // they are digits
		rates[i] = append(rates[i], rate)
	}
	return rates, nil
}

// startServe returns the URL of a process that ends with the context.
func startServe(ctx context.Context, dir string, flags ...string) (url string, err error) {
	cmd := exec.CommandContext(ctx, filepath.Join(dir, "weir"), append([]string{"serve", "--listen=127.0.0.1:0", "--admin=127.0.0.1:0"}, flags...)...)
	cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "WEIR_REDIS=")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	line, err := bufio.NewReader(stdout).ReadString('\n')
	go cmd.Wait() //nolint:errcheck // it ends by being killed
	return regexp.MustCompile(`http://[\d.:]+`).FindString(line), err
}
