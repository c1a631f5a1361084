package trace

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/engine/httplimit"
	"github.com/weir/weir/engine/rules"
)

// Options say how to read logs. The zero value finds the usual fields by itself.
type Options struct {
	// Time, Key and Cost name fields. Several make one key.
	Time, Cost string
	Key        []string
	// Renames gives the log's own name for a usual one, such as "path" or "header:X-Key".
	Renames map[string]string
	// Unit is that of times that are numbers. By default it follows from their size.
	Unit time.Duration
	// DateOrder is "dmy" or "mdy", for dates that do not start with the year.
	DateOrder string
	// Strict stops at the first line that cannot be read.
	Strict bool

	// Clients makes keys of addresses.
	Clients *httplimit.Clients
	// Rules, if set, are matched against every request.
	Rules *rules.Set
}

const headerPrefix = "header:"

// synonyms are what servers and people call the usual fields, the likeliest to be right first.
var synonyms = map[string][]string{
	"time": {"StartUTC", "time", "ts", "timestamp", "@timestamp", "msec", "time_iso8601", "time_local", "datetime", "date_time", "time_ms", "timestamp_ms", "date"},
	"address": {"request.client_ip", "request.remote_ip", "request.remote_addr", "ClientHost",
		"address", "client_ip", "remote_addr", "remote_ip", "ip", "ip_address", "c_ip", "client"},
	"method": {"request.method", "RequestMethod", "method", "request_method"},
	"host":   {"request.host", "RequestHost", "host", "http_host"},
	"path":   {"request.uri", "RequestPath", "request_uri", "path", "uri", "url"},
	"status": {"status", "DownstreamStatus"},
	"bytes":  {"bytes", "size", "DownstreamContentSize", "body_bytes_sent"},
	"user":   {"user", "user_id", "ClientUsername", "remote_user"},

	"user_agent": append([]string{"user_agent"}, headerSynonyms("User-Agent")...),
	"referer":    headerSynonyms("Referer"),
}

// headerSynonyms are those of Caddy, Traefik and nginx.
func headerSynonyms(name string) []string {
	name = http.CanonicalHeaderKey(name)
	return []string{"request.headers." + name, "request_" + name, "http_" + plainName(name), name, plainName(name)}
}

var nameSeparators = strings.NewReplacer("-", "_", " ", "_", "\ufeff", "")

// plainName drops the differences between "Client IP", "client-ip" and "client_ip".
func plainName(name string) string {
	return nameSeparators.Replace(strings.ToLower(strings.TrimSpace(name)))
}

// A field is one that is wanted of every line.
type field struct {
	// name is the one that was asked for, and flag is how to ask for another.
	name, flag string
	// names are what a log may call it.
	names    []string
	required bool
	// forRules is set if rules read it, so that a log without it deserves a warning.
	forRules bool
	// mayBePeer is set if an address in it could be a proxy's.
	mayBePeer bool
}

// A wanted is the fields to read, and the index of each one's value. An index is -1 if that
// one is not wanted.
type wanted struct {
	Options
	finding                                 httplimit.ClientOptions
	fields                                  []field
	time, cost, address, method, host, path int
	key                                     []int
	headers                                 []wantedHeader
}

type wantedHeader struct {
	name  string
	index int
}

func newWanted(o Options) *wanted {
	o.Clients = cmp.Or(o.Clients, new(httplimit.Clients))
	w := &wanted{Options: o, finding: o.Clients.Options(), method: -1, host: -1, path: -1}
	w.time = w.add(field{name: cmp.Or(o.Time, "time"), flag: "--time NAME", required: true})
	w.cost = w.add(field{name: cmp.Or(o.Cost, "cost"), flag: "--cost NAME", required: o.Cost != ""})
	w.address = w.add(field{name: "address"})
	for _, name := range o.Key {
		w.key = append(w.key, w.add(field{name: name, flag: "--key NAME", required: true}))
	}
	if o.Key == nil {
		w.key = []int{w.add(field{name: "key", flag: "--key NAME"})}
	}
	if w.finding.Header != "" {
		w.addForRules(headerPrefix + w.finding.Header)
	}
	if o.Rules != nil {
		for _, name := range o.Rules.Reads() {
			w.addForRules(name)
		}
	}
	return w
}

func (w *wanted) addForRules(name string) {
	index := w.add(field{name: name})
	w.fields[index].forRules = true
	switch header, isHeader := strings.CutPrefix(name, headerPrefix); {
	case isHeader:
		w.headers = append(w.headers, wantedHeader{http.CanonicalHeaderKey(header), index})
	case name == "method":
		w.method = index
	case name == "host":
		w.host = index
	case name == "path":
		w.path = index
	}
}

// add returns a field's index, which it shares with an earlier one of that name.
func (w *wanted) add(f field) int {
	if i := slices.IndexFunc(w.fields, func(e field) bool { return e.name == f.name }); i >= 0 {
		w.fields[i].required = w.fields[i].required || f.required
		return i
	}
	name := f.name
	for usual, own := range w.Renames {
		if plainName(usual) == plainName(f.name) {
			name, f.required = own, true
		}
	}
	if header, isHeader := strings.CutPrefix(name, headerPrefix); isHeader {
		f.names = headerSynonyms(header)
	} else if f.names = synonyms[name]; f.names == nil || name == w.Time {
		f.names = []string{name}
	}
	f.mayBePeer = f.name == "key" || slices.ContainsFunc(synonyms["address"], func(s string) bool { return plainName(s) == plainName(f.name) })
	f.flag = cmp.Or(f.flag, "--field "+f.name+"=NAME")
	w.fields = append(w.fields, f)
	return len(w.fields) - 1
}

// lacking returns a field that a log must have and does not, or nil.
func (w *wanted) lacking(has func(index int) bool) *field {
	for i := range w.fields {
		if w.fields[i].required && !has(i) {
			return &w.fields[i]
		}
	}
	if !has(w.key[0]) && !has(w.address) {
		return &w.fields[w.key[0]]
	}
	return nil
}
