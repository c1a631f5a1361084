package mutants

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestTheListFitsTheSource(t *testing.T) {
	testsIn := map[string]string{}
	for _, table := range tables {
		t.Logf("%s has %d mutants", table.name, len(table.mutants))
		for _, m := range table.mutants {
			if _, _, err := m.source(table.dir); err != nil {
				t.Errorf("%s: %v: bring the mutant up to date, and run it with -mutate", m.defence, err)
			}
			dir := m.killer.dir
			if testsIn[dir] == "" {
				testsIn[dir] = readTests(t, dir)
			}
			for _, text := range m.killer.declarations() {
				if !strings.Contains(testsIn[dir], text) {
					t.Errorf("%s: no test in %s has %s", m.defence, dir, text)
				}
			}
		}
	}
}

// declarations returns what the source of a test must contain.
func (k test) declarations() []string {
	names := strings.Split(k.name, "/")
	texts := []string{"func " + names[0] + "("}
	for _, subtest := range names[1:] {
		texts = append(texts, strconv.Quote(subtest))
	}
	return texts
}

func readTests(t *testing.T, dir string) string {
	paths, err := filepath.Glob(filepath.Join(root, dir, "*_test.go"))
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all.Write(text)
	}
	return all.String()
}
