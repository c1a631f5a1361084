// Package target reads the target of a request that another server has accepted.
package target

import (
	"net/url"
	"strings"
)

// Parse takes even what package url refuses. Rules decode such a path themselves.
func Parse(target string) *url.URL {
	if u, err := url.ParseRequestURI(target); err == nil {
		return u
	}
	path, query, _ := strings.Cut(target, "?")
	return &url.URL{Path: path, RawQuery: query}
}
