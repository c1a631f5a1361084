package rules_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/rules"
)

const saved = `
rules:
  - {name: gone, limit: 1/h, match: {path: /gone}}
  - {name: keys, limit: 3/h, key: "header:K", overrides: {secret: 4/h}, plans: {pro: {limit: 5/h, keys: p}}}`

var drain = []step{{"GET /|K: a", 3}, {"GET /|K: secret", 4}, {"GET /|K: p", 5}, {"GET /", 3}, {"GET /|From: 2001:db8::1", 3}}

func saveDrained(t *testing.T) (path string) {
	path = filepath.Join(t.TempDir(), "state")
	set := open(t, saved, rules.Options{StateFile: path})
	run(t, set, drain...)
	check.Equal(t, "Save", set.Save(), nil)
	return path
}

// testdata/state-1 is what saveDrained wrote in format 1. Every release must restore it.
func TestUsageOutlivesARestart(t *testing.T) {
	for _, path := range []string{saveDrained(t), "testdata/state-1"} {
		clock := check.Clock()
		clock.Advance(20 * time.Minute)
		set := open(t, strings.Replace(saved, "name: gone", "name: new", 1), rules.Options{StateFile: path, Clock: clock})
		for _, s := range drain {
			run(t, set, step{s.request, 1})
		}
		run(t, set, step{"GET /|K: b", 3})
	}
}

func TestTheStateFileIsPrivateAndAlone(t *testing.T) {
	path := saveDrained(t)
	check.Must(os.CreateTemp(filepath.Dir(path), "state.*.tmp")).Close() // as a crash leaves
	check.Equal(t, "Save, again", open(t, saved, rules.Options{StateFile: path}).Save(), nil)
	if runtime.GOOS != "windows" {
		check.Equal(t, "the mode", check.Must(os.Stat(path)).Mode(), 0o600)
	}
	check.Equal(t, "files", len(check.Must(os.ReadDir(filepath.Dir(path)))), 1)
	check.Equal(t, "has a key's text", bytes.Contains(check.Must(os.ReadFile(path)), []byte("secret")), false)
}

func TestADamagedStateFileIsAnErrorAndIsLeftAlone(t *testing.T) {
	path := saveDrained(t)
	whole := check.Must(os.ReadFile(path))
	flipped := bytes.Clone(whole)
	flipped[bytes.Index(whole, []byte("/h"))]++
	for want, content := range map[string][]byte{
		"cut short": whole[:len(whole)/2], "is not one": nil, `the rule "keys"`: flipped,
		`"weir state 2"`: bytes.Replace(whole, []byte("weir state 1"), []byte("weir state 2"), 1),
	} {
		check.Equal(t, "WriteFile", os.WriteFile(path, content, 0o600), nil)
		_, err := rules.New(strings.NewReader(saved), rules.Options{StateFile: path})
		check.Fails(t, err, path, want, "move it away")
		check.Equal(t, "the file is as it was", bytes.Equal(check.Must(os.ReadFile(path)), content), true)
	}
}

func TestASaveLeavesOtherFilesAlone(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"state.2.123.tmp", "state.old.tmp", "state.123", "123.tmp"} {
		check.Equal(t, "WriteFile", os.WriteFile(filepath.Join(dir, name), nil, 0o600), nil)
	}
	check.Equal(t, "Save", open(t, saved, rules.Options{StateFile: filepath.Join(dir, "state")}).Save(), nil)
	check.Equal(t, "files", len(check.Must(os.ReadDir(dir))), 5)
}

func TestAFaultInTheRulesIsNotBlamedOnTheStateFile(t *testing.T) {
	_, err := rules.New(strings.NewReader(saved), rules.Options{StateFile: saveDrained(t), MaxBytes: 8 << 10})
	check.Fails(t, err, "line 4", "no memory")
}

func TestASaveThatFailsSaysWhere(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "state")
	check.Fails(t, open(t, saved, rules.Options{StateFile: path}).Save(), path, "cannot be written")
	check.Fails(t, open(t, saved, rules.Options{}).Save(), "StateFile is not set")
}
