package mutants

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A test is one that passes on the real code.
type test struct {
	dir string
	// name is a function's, and then any subtests' after slashes.
	name  string
	build build
}

type build uint8

const (
	plainly build = iota
	withScheduler
	withRaceDetector
)

const (
	schedulerDir = "fuzz/schedule"
	leaseDir     = "engine/internal/lease"
	redisDir     = "engine/prefetch/redis"
)

func plain(dir, name string) test     { return test{dir, name, plainly} }
func detected(dir, name string) test  { return test{dir, name, withRaceDetector} }
func scheduled(name string) test      { return test{schedulerDir, name, withScheduler} }
func scheduledLease(name string) test { return test{leaseDir, name, withScheduler} }

var (
	errNotBuilt = errors.New("it does not compile")
	// errNotRun is a test that is missing, is skipped, or times out, as it may on a busy machine.
	errNotRun = errors.New("the test did not run to its end")
	errFailed = errors.New("the test failed")
)

func (k test) compile(binary string, flags ...string) error {
	dir, target := root, "./"+k.dir
	switch k.build {
	case withScheduler: // its go.work applies only in its directory
		dir, target, flags = filepath.Join(root, schedulerDir), "../../"+k.dir, append(flags, "-tags=schedule")
	case withRaceDetector:
		flags = append(flags, "-race")
	}
	cmd := exec.Command("go", append([]string{"test", target, "-c", "-vet=off", "-o", binary}, flags...)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %w\n%s", errNotBuilt, err, output)
	}
	return nil
}

// run returns nil if the test passes. A crash is a failure.
func (k test) run(binary string) error {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(k.name), "/", "$/^") + "$"
	cmd := exec.Command(binary, "-test.run", pattern, "-test.v", "-test.failfast", "-test.timeout=2m")
	if cmd.Dir = filepath.Join(root, k.dir); k.build == withRaceDetector {
		cmd.Args = append(cmd.Args, "-test.count=20") // it sees only the orders that happen
	}
	output, err := cmd.CombinedOutput()
	says := func(text string) bool { return strings.Contains(string(output), text) }
	name, cause := strings.ReplaceAll(k.name, " ", "_"), errNotRun
	switch {
	case err == nil && says("--- PASS: "+name):
		return nil
	case !says("=== RUN   "+name) || says("test timed out"):
	case says("--- FAIL") || says("\npanic: ") || says("\nfatal error: "):
		cause = errFailed
	}
	return fmt.Errorf("%w: %s in %s\n%s", cause, k.name, k.dir, output)
}
