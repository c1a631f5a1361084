package engine_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The module also requires gRPC, Redis, Prometheus and more, which a program must not pay for
// unless it imports the adapter that needs them.
func TestTheCoreCompilesOnlyItsFewDependencies(t *testing.T) {
	allowed := regexp.MustCompile(`^(github\.com/(cespare/xxhash/v2|dchest/siphash)|go\.uber\.org/atomic|golang\.org/x/(sys|sync)/\w+|` +
		`github\.com/weir/weir/(shard|ring|approx|engine|engine/(prefetch|httplimit|iolimit|internal/\w+)))$`)
	imports := strings.Fields(string(must(exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".", "./httplimit", "./iolimit").Output())))
	between(t, "packages", len(imports), 10, 40)
	for _, path := range imports {
		equal(t, "it may import "+path, allowed.MatchString(path), true)
	}
}
