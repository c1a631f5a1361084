// Package program runs the real programs that tests need: Redis, nginx, wrk, promtool and Chromium.
//
// A test that lacks one is skipped, unless WEIR_REQUIRE_PROGRAMS is set.
package program

import (
	"os"
	"os/exec"
	"testing"
)

// Command returns a command of a program that is installed. Its process ends with the test.
func Command(tb testing.TB, name string, args ...string) *exec.Cmd {
	tb.Helper()
	Need(tb, name)
	cmd := exec.CommandContext(tb.Context(), name, args...)
	cmd.SysProcAttr = EndWithParent()
	return cmd
}

// Need ends the test unless a program is installed.
func Need(tb testing.TB, name string) {
	tb.Helper()
	switch _, err := exec.LookPath(name); {
	case err != nil && os.Getenv("WEIR_REQUIRE_PROGRAMS") == "":
		tb.Skipf("needs the program %s", name) // .ci/test looks for these words
	case err != nil:
		tb.Fatal(err)
	}
}
