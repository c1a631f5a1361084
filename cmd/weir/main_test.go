package main

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const sampleTrace = "../../examples/trace.csv"

type result struct {
	status         int
	stdout, stderr string
}

func weir(stdin io.Reader, args ...string) result {
	var stdout, stderr strings.Builder
	status := run(args, stdin, &stdout, &stderr)
	return result{status, stdout.String(), stderr.String()}
}

func replayFrom(stdin io.Reader) result {
	return weir(stdin, "replay", "--limit=1/s", "-")
}

// output returns what a command prints, which must succeed without a complaint.
func output(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	r := weir(strings.NewReader(stdin), args...)
	if r.status != exitOK || r.stderr != "" {
		t.Fatalf("weir %q: status %d, stderr %q", args, r.status, r.stderr)
	}
	return r.stdout
}

func wantFailure(t *testing.T, r result, status int, phrases ...string) {
	t.Helper()
	if r.status != status || r.stdout != "" {
		t.Errorf("status %d and stdout %.200q, want %d and nothing", r.status, r.stdout, status)
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.stderr, phrase) {
			t.Errorf("stderr %.300q lacks %q", r.stderr, phrase)
		}
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestHelp(t *testing.T) {
	for line, want := range map[string]string{
		"help":                  usage,
		"-h":                    usage,
		"--help":                usage,
		"help help":             usage,
		"help replay":           replayUsage,
		"replay -h":             replayUsage,
		"replay log.csv --help": replayUsage,
	} {
		t.Run(line, func(t *testing.T) {
			wantText(t, output(t, "", strings.Fields(line)...), want)
		})
	}
}

func TestUsageErrors(t *testing.T) {
	for line, want := range map[string]string{
		"":          "no command",
		"play":      `unknown command "play"`,
		"help play": `unknown command "play"`,
		"replay -":  "give a --limit",
		"replay --limit 1/s --limit 2/s --decisions -": "takes one --limit",
		"replay --limit 1/s --html access.log b.log":   "must end in .html",
		"replay --limit 1/s a.log a.log":               "given twice",
		"replay --suggest 100% -":                      "under 100%",
		"replay --suggest --horizon 0 -":               "above 0",
		"replay --suggest --time-unit days -":          "use s, ms",
		"replay --suggest --date-order ymd -":          "dmy or mdy",
		"replay --suggest --field colour=x -":          "header:NAME",
		"replay - --limit":                             "needs an argument",
		"replay --limit 1/s":                           "give a FILE",
		"replay --limit 1/s burst=2 -":                 "in quotes",
		"replay --limit 1/s -- - --json":               `no file "--json"`,
		"replay --limit fast -":                        `limit "fast"`,
		"replay --limit 1/s --xml -":                   "-xml",
		"replay --limit 1/s --json --decisions -":      "not both",
	} {
		t.Run(line, func(t *testing.T) {
			wantFailure(t, weir(nil, strings.Fields(line)...), exitUsage, want, "Usage:")
		})
	}
}

func TestFlagsGoEitherSideOfTheFile(t *testing.T) {
	want := output(t, "", "replay", "--limit", "10/m", "--json", sampleTrace)
	for _, args := range [][]string{
		{"replay", sampleTrace, "--limit", "10/m", "--json"},
		{"replay", "-json", sampleTrace, "--limit=10/m"},
		{"replay", "--json", "--limit=10/m", "--", sampleTrace},
	} {
		wantText(t, output(t, "", args...), want)
	}
}

func TestMissingFile(t *testing.T) {
	wantFailure(t, weir(nil, "replay", "--limit=1/s", "absent.csv"), exitFailure, "absent.csv")
}

var errDevice = errors.New("device failed")

type failingWriter struct{}

func (failingWriter) Write([]byte) (int, error) { return 0, errDevice }

func TestWriteErrorsAreReported(t *testing.T) {
	// Enough decisions to fill the output buffer before the end.
	log := "time,key\n" + strings.Repeat("1,a\n", 2000)
	for _, line := range []string{"help", "replay --limit=1/s -", "replay --limit=1/s --json -", "replay --limit=1/s --decisions -"} {
		t.Run(line, func(t *testing.T) {
			var stderr strings.Builder
			status := run(strings.Fields(line), strings.NewReader(log), failingWriter{}, &stderr)
			wantFailure(t, result{status: status, stderr: stderr.String()}, exitFailure, errDevice.Error())
		})
	}
}

func TestReadErrorsAreReported(t *testing.T) {
	for name, rows := range map[string]int{"in the head": 1, "in the body": 300_000} {
		t.Run(name, func(t *testing.T) {
			log := strings.NewReader("time,key\n" + strings.Repeat("1,a\n", rows))
			wantFailure(t, replayFrom(io.MultiReader(log, iotest.ErrReader(errDevice))), exitFailure, errDevice.Error())
		})
	}
}
