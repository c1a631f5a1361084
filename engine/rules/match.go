package rules

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/net/http/httpguts"

	"github.com/weir/weir/engine/internal/gates"
)

var validHost = regexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

func (r *reader) exemptions(n *yaml.Node) conditions {
	if r.isBlank(n) {
		return nil
	}
	return r.conditions(n, "exempt")
}

func (r *reader) conditions(list *yaml.Node, what string) (all conditions) {
	for n := range r.each(list, what) {
		if r.isBlank(n) {
			r.check(n, fmt.Errorf("%s has no condition, and so would hold for every request", what))
		}
		var c condition
		r.fields(n, what, fields{
			"host":    func(n *yaml.Node) { c.hosts = listOf(r, n, "host", parseHost) },
			"method":  func(n *yaml.Node) { c.methods = listOf(r, n, "method", parseMethod) },
			"path":    func(n *yaml.Node) { c.paths = listOf(r, n, "path", parsePattern) },
			"address": func(n *yaml.Node) { c.networks = listOf(r, n, "address", gates.ParseNetwork) },
			"header":  func(n *yaml.Node) { c.headers = r.headers(n) },
		})
		all = append(all, c)
	}
	return all
}

// listOf reads one value, or a list of them.
func listOf[T any](r *reader, list *yaml.Node, what string, parse func(string) (T, error)) (values []T) {
	for n := range r.each(list, what) {
		value, err := parse(r.text(n, what))
		r.check(n, err)
		values = append(values, value)
	}
	return values
}

func (r *reader) headers(n *yaml.Node) (headers []header) {
	r.pairs(n, "header", func(name string, key, values *yaml.Node) {
		if name = http.CanonicalHeaderKey(name); r.check(key, checkHeaderName(name)) {
			headers = append(headers, header{name, listOf(r, values, "the header "+name, parseHeaderValue)})
		}
	})
	if headers == nil {
		r.check(n, errors.New("header names no header"))
	}
	return headers
}

func checkHeaderName(name string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%.80q is not a header's name", name)
	case strings.EqualFold(name, "Host"):
		return errors.New(`the Host header has many spellings: use "host" instead`)
	}
	return nil
}

// parseHeaderValue does not quote the value, which may be a secret.
func parseHeaderValue(text string) (string, error) {
	if text != "*" && (strings.HasPrefix(text, "*") || strings.HasSuffix(text, "*")) && !strings.Contains(text, "/*") {
		return "", errors.New(`a header's value is matched whole: write all of it, or "*" alone for any`)
	}
	return text, nil
}

func parseHost(text string) (string, error) {
	host := strings.ToLower(strings.Trim(text, "[]"))
	host = strings.TrimSuffix(host, ".")
	if _, err := netip.ParseAddr(host); err != nil && !validHost.MatchString(host) {
		return "", fmt.Errorf("the host %.80q must be like api.example.com or *.example.com, in ASCII, with no scheme or port", text)
	}
	return host, nil
}

func parseMethod(text string) (string, error) {
	if !httpguts.ValidHeaderFieldName(text) || strings.ContainsAny(text, "*|") { // both are tokens
		return "", fmt.Errorf("%.80q is not a method: for several, write a list such as [GET, POST]", text)
	}
	return strings.ToUpper(text), nil
}
