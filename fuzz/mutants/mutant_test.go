package mutants

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// root is the module's.
const root = "../.."

// A mutant is the code without one defence: its file, with old replaced.
type mutant struct {
	defence, file    string
	old, replacement string
	killer           test
}

// A table has the mutants of one directory.
type table struct {
	name, dir string
	mutants   []mutant
}

var tables = []table{
	{"shard", "shard", shardMutants},
	{"ring", "ring", ringMutants},
	{"approx", "approx", approxMutants},
	{"lease", leaseDir, leaseMutants},
	{"redis", redisDir, redisMutants},
	{"engine", "engine", engineMutants},
}

// source returns the path of the mutant's file, and its text after the edit.
func (m mutant) source(dir string) (path, mutated string, err error) {
	if path, err = filepath.Abs(filepath.Join(root, dir, m.file)); err != nil {
		return "", "", err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	if count := strings.Count(string(text), m.old); count != 1 {
		return "", "", fmt.Errorf("%s/%s has %q %d times, want once", dir, m.file, m.old, count)
	}
	return path, strings.Replace(string(text), m.old, m.replacement, 1), nil
}
