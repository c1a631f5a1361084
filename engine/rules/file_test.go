package rules_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/rules"
)

const head = "rules:\n  - name: a\n    limit: 1/s\n    "

// faults are files, each with the line of its fault and a phrase of the cause.
var faults = []struct {
	file string
	line int
	want string
}{
	{"", 0, "empty"},
	{"# nothing\n", 0, "empty"},
	{"rules:", 1, "no rules"},
	{"- name: a", 1, "the file must be"},
	{"rule: []", 1, `unknown field "rule" in the file: it can have exempt, rules`},
	{"rules:\n  name: a", 2, "must be a list"},
	{"rules: []\n---\nrules: []", 2, "second document"},
	{"rules:\n\t- name: a", 2, "not YAML"},
	{"rules:\n  - limit: 1/s", 2, "no name"},
	{"rules:\n  - name: a", 2, "no limit"},
	{"rules:\n  - name: ../a", 2, "letters and digits"},
	{"rules:\n  - name: a\n    limit: fast", 3, `"fast"`},
	{"rules:\n  - name: a\n    limit:", 3, "no value"},
	{"rules:\n  - name: a\n    limit: [1/s, 2/m]", 3, "single value"},
	{head + "limit: 2/s", 4, "twice in a rule, here and on line 3"},
	{head + "\n  - {name: a, limit: 1/s}", 5, "line 2 is named"},
	{head + "algorithm: sliding-log", 4, "part of the limit"},
	{head + `"\e[2J": 1`, 4, `unknown field "\x1b[2J"`},
	{head + "shadow: maybe", 4, "true or false"},
	{head + "match:", 4, "no condition"},
	{head + "exempt: [{}]", 4, "no condition"},
	{head + "match: /login", 4, "pairs"},
	{head + "match:\n      paths: /a", 5, `unknown field "paths"`},
	{head + "match: {path: []}", 4, "empty list"},
	{head + "match: {path: login}", 4, "begin with /"},
	{head + "match: {path: /}", 4, "ambiguous"},
	{head + "match: {path: /api/}", 4, "ambiguous"},
	{head + "match: {path: /api*}", 4, "end with /*"},
	{head + `match: {path: "/u/:id"}`, 4, "{name}"},
	{head + `match: {path: "/a?b=1"}`, 4, "no query"},
	{head + "match: {path: /a//b}", 4, "plainly"},
	{head + "match:\n      host: *.example.com", 5, "quote a value"},
	{head + "match: {host: a.test:80}", 4, "no scheme or port"},
	{head + "match:\n      method: GET, POST", 5, "write a list"},
	{head + "match: {address: 10.0.0/8}", 4, "not an address"},
	{head + "match: {header: {Host: a}}", 4, `use "host"`},
	{head + "match: {header: {User-Agent: curl*}}", 4, "matched whole"},
	{head + "key: ip", 4, `unknown key "ip"`},
	{head + "key: header", 4, "needs a name"},
	{head + "key: header:a, address", 4, "not a header"},
	{head + "key: [global, address]", 4, "global alone"},
	{head + "key: param:id", 4, `"{id}" in every path`},
	{head + "key: route", 4, "needs one"},
	{head + "overrides: {acme: 1/s}", 4, "not an address"},
	{head + "key: global\n    overrides: {a: 1/s}", 5, "one key"},
	{head + "plans:\n      pro: {keys: 10.0.0.1}", 5, "no limit"},
	{head + "plans:\n      a: {limit: 1/s, keys: 10.0.0.1}\n      b: {limit: 2/s, keys: 10.0.0.1/32}", 6, "another limit on line 5"},
	{head + "key: host\n    overrides: {a.test:80: 1/s}", 5, "no scheme or port"},
	{head + "key: host\n    overrides: {'*.a.test': 1/s}", 5, "one host"},
	{head + "key: route\n    match: {path: /v1/*}\n    overrides: {/v1/a: 1/s}", 6, "not one of the rule's paths"},
	{"rules: [&a {<<: *a}]", 1, "nested"},
}

func TestAFaultGivesItsLineAndCause(t *testing.T) {
	for _, c := range faults {
		_, err := rules.New(strings.NewReader(c.file), rules.Options{})
		check.Fails(t, err, c.want)
		if fault, ok := errors.AsType[*rules.Error](err); !ok || fault.Line != c.line {
			t.Errorf("%q: got %v, want a fault on line %d", c.file, err, c.line)
		}
	}
}

func TestAKeyThatIsGivenTwiceIsNotQuoted(t *testing.T) {
	_, err := rules.New(strings.NewReader(head+"key: bearer\n    overrides:\n      secret: 1/s\n      secret: 2/s"), rules.Options{})
	check.Equal(t, "the error", fmt.Sprint(err), "line 7: a key is given twice in overrides, here and on line 6")
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	const clean = "rules:\n  - name: a\n    match: {path: /a}\n    limit: 3/h\n"
	for _, text := range []string{
		"\ufeff" + clean,
		strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", " \t\n\n"),
		check.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"---\n" + clean + "    shadow: no\n    overrides:\n      # 10.0.0.1: 1/s\nexempt:\n---\n",
		`{"rules": [{"name": "a", "match": {"path": "/a"}, "limit": "3 / H"}]}`,
		"rules:\n  - &base {name: b, match: {path: /a}, limit: 9/h}\n  - {<<: *base, name: a, limit: 3/h}",
	} {
		run(t, open(t, text, rules.Options{}), step{"GET /a", 3}, step{"GET /b", 100})
	}
}

func TestAFileThatIsTooLargeIsRefused(t *testing.T) {
	_, err := rules.New(rand.NewChaCha8([32]byte{}), rules.Options{}) // it never ends
	check.Fails(t, err, "over 16 MiB")

	repeat := func(text string) string { return "[" + strings.Repeat(text+", ", 2000) + "]" }
	_, err = rules.New(strings.NewReader("exempt: [&c {method: "+repeat("GET")+"}, "+repeat("*c")[1:]+"\nrules: []"), rules.Options{})
	check.Fails(t, err, "what its aliases repeat")
	open(t, "exempt: [&c {method: "+repeat("GET")+"}"+strings.Repeat(", *c", 990)+"]\nrules: []", rules.Options{}) // just under
}

func TestAPlanOfManyKeys(t *testing.T) {
	var text strings.Builder
	text.WriteString("rules:\n- name: a\n  key: header:K\n  limit: 1/h\n  plans:\n    pro:\n      limit: 2/h\n      keys:\n")
	for i := range 100_000 {
		fmt.Fprintf(&text, "      - key%d\n", i)
	}
	run(t, open(t, text.String(), rules.Options{}), step{"GET /|K: key99999", 2}, step{"GET /|K: key100000", 1})
}

func FuzzFiles(f *testing.F) {
	f.Add(string(check.Must(os.ReadFile("testdata/rules-1.yaml"))))
	for _, c := range faults {
		f.Add(c.file)
	}
	f.Fuzz(func(t *testing.T, text string) {
		set, err := rules.New(io.LimitReader(strings.NewReader(text), 4096), rules.Options{Clock: check.Clock()})
		if err != nil {
			if !errors.As(err, new(*rules.Error)) || strings.ContainsFunc(err.Error(), func(c rune) bool { return !strconv.IsPrint(c) }) {
				t.Fatalf("the error is %T, %q", err, err)
			}
			return
		}
		defer set.Close()
		for _, r := range []string{"POST /login", "GET /v1/a/../b|X-API-Key: a", "GET //"} {
			take(set, request(r))
		}
		check.Equal(t, "reloading the same", set.Reload(io.LimitReader(strings.NewReader(text), 4096)), nil)
	})
}
