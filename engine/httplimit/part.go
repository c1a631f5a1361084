package httplimit

import (
	"net/http"
	"net/url"
	"strings"
)

// A Part reads one of the values that a [Key] is made of, or returns "" if it is missing. Write your
// own for any other, such as the user that an earlier middleware has found.
type Part func(*http.Request) string

// Address is the client's IPv4 address, or its IPv6 prefix. It is the nil Part, as [By] finds it.
func Address() Part { return nil }

// Header is a header's value.
func Header(name string) Part {
	if name = http.CanonicalHeaderKey(name); name == "Host" { // package http takes it out of the map
		return func(r *http.Request) string { return r.Host }
	}
	return func(r *http.Request) string { return only(r.Header[name]) }
}

// Bearer is the token in an Authorization header. Keying by that whole header would give each
// spelling of the word "Bearer" a limit of its own.
func Bearer() Part {
	return func(r *http.Request) string {
		if scheme, token, _ := strings.Cut(only(r.Header["Authorization"]), " "); strings.EqualFold(scheme, "Bearer") {
			return strings.TrimSpace(token)
		}
		return ""
	}
}

// Query is a parameter in the URL's query.
func Query(name string) Part {
	return func(r *http.Request) string {
		values := r.URL.Query()[name]
		// Some backends end a query at "#", after which a client could vary the value at will.
		if strings.Contains(r.URL.RawQuery, "#") || mentions(r.URL.RawQuery, name) > len(values) {
			return ""
		}
		return only(values)
	}
}

// mentions also counts the parameters that package url drops, for a semicolon or a bad escape.
// A backend may read those.
func mentions(query, name string) (count int) {
	for pair := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' || c == ';' }) {
		key, _, _ := strings.Cut(pair, "=")
		if key, _ = url.QueryUnescape(key); key == name {
			count++
		}
	}
	return count
}

// Cookie is a cookie's value.
func Cookie(name string) Part {
	return func(r *http.Request) string {
		var values []string
		for _, cookie := range r.CookiesNamed(name) {
			values = append(values, cookie.Value)
		}
		return only(values)
	}
}

// PathValue is a wildcard of the route, such as id in /users/{id}. The middleware must be
// inside the router.
func PathValue(name string) Part {
	return func(r *http.Request) string { return r.PathValue(name) }
}

// Route is [http.Request.Pattern], for middleware that is inside the router.
func Route() Part {
	return func(r *http.Request) string { return r.Pattern }
}

// RouteOf is the pattern that a router will choose, for middleware that is around it.
func RouteOf(mux *http.ServeMux) Part {
	return func(r *http.Request) string {
		_, pattern := mux.Handler(r)
		return pattern
	}
}

// only returns "" for values that differ. Backends disagree on which one counts, so a client
// could have a made-up one limited and its real one served.
func only(values []string) string {
	if len(values) == 0 {
		return ""
	}
	for _, value := range values[1:] {
		if value != values[0] {
			return ""
		}
	}
	return values[0]
}
