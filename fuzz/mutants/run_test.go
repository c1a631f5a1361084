package mutants

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

var mutate = flag.Bool("mutate", false, "build and test every mutant, which is slow")

var errSurvived = errors.New("the mutant survived")

func skipUnlessAsked(t *testing.T) {
	if !*mutate {
		t.Skip("needs -mutate")
	}
}

func TestMutants(t *testing.T) {
	skipUnlessAsked(t)
	original := originals{t.TempDir(), map[test]error{}}
	for _, table := range tables {
		t.Run(table.name, func(t *testing.T) {
			for _, m := range table.mutants {
				t.Run(m.defence, func(t *testing.T) {
					if err := original.passes(m.killer); err != nil {
						t.Fatal("on the real code: ", err)
					}
					if err := m.kill(table.dir, t.TempDir()); err != nil {
						t.Error(err)
					}
				})
			}
		})
	}
}

func TestOnlyAFailingTestKills(t *testing.T) {
	skipUnlessAsked(t)
	const line, name = "return w.span }", "TestChargesListsWhatWasSpentAndBuildRestoresIt"
	for _, c := range []struct {
		replacement, name string
		want              error
	}{
		{line + "\nfunc init() { sealedOff() }", name, errNotBuilt},
		{line, name, errSurvived},
		{line, "TestThatIsNotThere", errNotRun},
	} {
		m := mutant{file: "window.go", old: line, replacement: c.replacement, killer: plain("ring", c.name)}
		if err := m.kill("ring", t.TempDir()); !errors.Is(err, c.want) {
			t.Errorf("got %v, want: %v", err, c.want)
		}
	}
}

// kill builds the mutant in a scratch directory, and returns nil if its test then fails.
func (m mutant) kill(dir, scratch string) error {
	overlay, err := m.writeOverlay(dir, scratch)
	if err != nil {
		return err
	}
	binary := filepath.Join(scratch, "mutant.test")
	if err := m.killer.compile(binary, "-overlay", overlay); err != nil {
		return err
	}
	switch err := m.killer.run(binary); {
	case err == nil:
		return fmt.Errorf("%w %s in %s", errSurvived, m.killer.name, m.killer.dir)
	case !errors.Is(err, errFailed):
		return err
	}
	return nil
}

func (m mutant) writeOverlay(dir, scratch string) (overlay string, err error) {
	path, mutated, err := m.source(dir)
	if err != nil {
		return "", err
	}
	standIn, overlay := filepath.Join(scratch, "mutant.go"), filepath.Join(scratch, "overlay.json")
	text, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: standIn}})
	return overlay, errors.Join(err, os.WriteFile(standIn, []byte(mutated), 0o600), os.WriteFile(overlay, text, 0o600))
}

// originals runs each test once on the real code, as one that fails there proves nothing.
type originals struct {
	scratch string
	results map[test]error
}

func (o originals) passes(k test) error {
	err, known := o.results[k]
	if !known {
		binary := filepath.Join(o.scratch, fmt.Sprint(filepath.Base(k.dir), k.build, ".test"))
		if _, missing := os.Stat(binary); missing != nil {
			err = k.compile(binary)
		}
		if err == nil {
			err = k.run(binary)
		}
		o.results[k] = err
	}
	return err
}
