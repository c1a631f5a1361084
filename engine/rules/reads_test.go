package rules_test

import (
	"strings"
	"testing"

	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/rules"
)

func TestReadsNamesWhatALogMustHave(t *testing.T) {
	for text, want := range map[string]string{
		`rules: [{name: a, limit: 1/s, exempt: {address: 10.0.0.0/8}}]`:                                                             "",
		`rules: [{name: a, limit: 1/s, key: [host, method, bearer, "query:q", "cookie:c", "header:x-k"]}]`:                          "header:Authorization header:Cookie header:X-K host method path",
		`{exempt: {path: /a, header: {x-k: b}}, rules: [{name: a, limit: 1/s, match: {method: GET}, exempt: {host: a, path: /b}}]}`: "header:X-K host method path",
	} {
		check.Equal(t, text, strings.Join(open(t, text, rules.Options{}).Reads(), " "), want)
	}
}
