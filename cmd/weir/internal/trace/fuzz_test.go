package trace

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/rules"
)

func read(log string, o Options) (*Trace, error) {
	r := NewReader(o)
	if err := r.Read("log", strings.NewReader(log)); err != nil {
		return nil, err
	}
	return r.Finish()
}

// FuzzRead checks that any input gives either an error that is safe to print, or a trace that
// keeps its promises.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"time,key\n1.5,a\n1,b\n1,a\n",
		"\uFEFFTitle\r\n\r\nKey; Cost ;TIME\r\n\"a;\"\"b\";1e3;2024-01-02 15:04:05,5+01:00\r\n;;\r\n",
		"\xff\xfet\x00i\x00m\x00e\x00\t\x00k\x00e\x00y\x00\n\x001\x00\t\x00a\x00",
		"time,key,cost\n-9223372035,\xe9,-1\n0,\"\x1b\n\",0\n",
		"date,time,ip\n01/02/2024,3:04 PM,\"a",
		`a.test:80 1.1.1.1, 2001:db8::1 - a b [02/Jan/2024:15:04:05 +0000] "GET /a\"b?k=1 HTTP/1.1" 200 - "-" "\x22" "10.0.0.1"`,
		`{"ts":1.7e9,"request":{"client_ip":"[::1]:80","uri":"/a/../b","headers":{"X-Forwarded-For":["a","1.1.1.1"]}}}`,
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	clients, _ := httplimit.NewClients(httplimit.ClientOptions{ProxyCount: 1})
	set, err := rules.New(strings.NewReader(`rules: [{name: a, limit: 1/s, key: [host, "query:k"], match: {path: /b}}, {name: b, limit: 1/s}]`), rules.Options{Clients: clients})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, log string, withOptions bool) {
		var o Options
		if withOptions {
			o = Options{DateOrder: "dmy", Clients: clients, Rules: set}
		}
		trace, err := read(log, o)
		for i := 0; err == nil && i < len(trace.Examples); i++ {
			safeToPrint(t, trace.Examples[i])
		}
		if err != nil {
			safeToPrint(t, err)
			return
		}
		inOrder := slices.IsSortedFunc(trace.Requests, func(x, y Request) int { return cmp.Compare(x.UnixNano, y.UnixNano) })
		if first, last := trace.Bounds(); !inOrder || !first.Add(last.Sub(first)).Equal(last) {
			t.Fatalf("out of order, or too long a span: %v", trace.Requests)
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(trace.Keys))); len(distinct) != len(trace.Keys) {
			t.Fatalf("a key has two IDs: %q", trace.Keys)
		}
	})
}

func safeToPrint(t *testing.T, err error) {
	if strings.ContainsFunc(err.Error(), unicode.IsControl) {
		t.Fatalf("the error has a control character: %q", err)
	}
}

// FuzzCellsAgreeWithPackageCSV compares the two on whatever package csv accepts.
func FuzzCellsAgreeWithPackageCSV(f *testing.F) {
	f.Add("a,\"b\"\"\n,\", c\n,\n\"\"")
	f.Fuzz(func(t *testing.T, text string) {
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, true
		want, err := reader.ReadAll()
		if err != nil || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) && r != ' ' && r != '\n' }) {
			return
		}
		var got [][]string
		for rest := text; rest != ""; {
			cells, length, err := splitRow(rest, ',', nil)
			if err != nil {
				t.Fatal(err)
			}
			if rest[0] != '\n' {
				got = append(got, cells)
			}
			rest = rest[length:]
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

// FuzzAClientCannotForgeAnAccessLine gives a client every field that it controls, escaped as nginx and Apache do.
func FuzzAClientCannotForgeAnAccessLine(f *testing.F) {
	f.Add(`x [01/Jan/1999:00:00:00 +0000] "`, `/" 500 9 "`, `\`, true)
	f.Add("a - b", "/ b", "\xff\" \"1.1.1.1", false)
	f.Fuzz(func(t *testing.T, user, path, agent string, apache bool) {
		escape := func(text string) (escaped []byte) {
			for _, c := range []byte(text) {
				switch special := c == '"' || c == '\\'; {
				case special && apache:
					escaped = append(escaped, '\\', c)
				case special || c < ' ' || c > '~':
					escaped = fmt.Appendf(escaped, `\x%02X`, c)
				default:
					escaped = append(escaped, c)
				}
			}
			return escaped
		}
		line := fmt.Sprintf(`192.0.2.1 - %s [02/Jan/2024:15:04:05 +0000] "GET %s HTTP/1.1" 200 7 "-" "%s" "203.0.113.7"`, escape(user), escape(path), escape(agent))
		trace, err := read(line, Options{Key: []string{"address", "x_forwarded_for"}, Cost: "bytes"})
		if err != nil || len(trace.Requests) != 1 || fmt.Sprint(trace.Keys, trace.Requests[0].Time().Unix(), trace.Cost(trace.Requests[0])) != "[192.0.2.1 203.0.113.7] 1704207845 7" {
			t.Errorf("%s reads as %+v, with the error %v", line, trace, err)
		}
	})
}

func TestBlocksMergeAsAStableSortWould(t *testing.T) {
	const rows = 150_000
	random := rand.New(rand.NewPCG(1, 2))
	for name, timeOf := range map[string]func(i int) int{
		"nearly in order": func(i int) int { return i/100 + random.IntN(300) },
		"newest first":    func(i int) int { return (rows - i) / 7 },
		"shuffled":        func(int) int { return random.IntN(1000) },
	} {
		log, want := []byte("time,key,cost\n"), make([][2]int64, rows)
		for i := range want {
			want[i] = [2]int64{int64(timeOf(i)), int64(i) << (i % 2 * 30)}
			log = fmt.Appendf(log, "%d,k%d,%d\n", want[i][0], want[i][1]%97, want[i][1])
		}
		slices.SortStableFunc(want, func(x, y [2]int64) int { return cmp.Compare(x[0], y[0]) })
		trace, err := read(string(log), Options{})
		if err != nil || !slices.EqualFunc(trace.Requests, want, func(r Request, w [2]int64) bool {
			return r.Time().Unix() == w[0] && trace.Cost(r) == w[1] && trace.Keys[trace.Key(r)] == fmt.Sprint("k", w[1]%97)
		}) {
			t.Errorf("%s: the requests differ, with the error %v", name, err)
		}
	}
}

// FuzzTimesAreExact checks both spellings of a time against the value they came from.
func FuzzTimesAreExact(f *testing.F) {
	for _, seed := range []int64{0, -1, 1_704_207_845_123_456_789, -9e18, 9e18} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, unixNano int64) {
		unixNano %= maxUnixSeconds * int64(time.Second)
		for _, text := range []string{
			big.NewRat(unixNano, int64(time.Second)).FloatString(9),
			time.Unix(0, unixNano).In(time.FixedZone("", 3600)).Format(time.RFC3339Nano),
		} {
			if got, err := new(timeParser).parse(text); got != unixNano || err != nil {
				t.Errorf("%s reads as %d (%v), want %d", text, got, err, unixNano)
			}
		}
	})
}
