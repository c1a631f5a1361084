package engine_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// The quick paths rely on inline.Body, which fails silently, and then costs more than it saves.
func TestTheQuickPathsAreCompiledFlat(t *testing.T) {
	if runtime.GOARCH != "amd64" || testing.Short() {
		t.Skip("it builds a program, and reads amd64 instructions")
	}
	program := filepath.Join(t.TempDir(), "program")
	must(exec.Command("go", "build", "-o", program, "./testdata/verbs").Output())
	const quick = `core\)\.(allowKey|allowBatch|takeKey|awaitKey)|verdict\)\.check|rule\)\.decidePlainly|(windows|counters)\)\.allowAt`
	code := string(must(exec.Command("go", "tool", "objdump", "-s", `weir/engine\.\(\*(`+quick+`)$`, program).Output()))
	equal(t, "functions", strings.Count(code, "TEXT "), 8)
	step := regexp.MustCompile(`CALL .*(\.(Locate|ReadQuickly|Early|estimate|Hold|Count|bid|takeAt|quote)|buckets\)\.allowAt)\(SB\)`)
	for _, call := range step.FindAllString(code, -1) {
		equal(t, call+" is of the grid's", strings.Contains(call, "/grid."), true)
	}
	symbols := must(exec.Command("go", "tool", "nm", program).Output())
	equal(t, "a body left as a call", string(regexp.MustCompile(`.*(Body|inlined)\[.*`).Find(symbols)), "")
}
