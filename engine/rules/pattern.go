package rules

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A pattern is a path in a rule.
type pattern struct {
	text string
	// segments are literal, or a wildcard's name in braces.
	segments []string
	subtree  bool
}

var validWildcard = regexp.MustCompile(`^\{\w+\}$`)

func parsePattern(text string) (pattern, error) {
	p := pattern{text: text}
	inner, subtree := strings.CutSuffix(text, "/*")
	switch p.subtree = subtree; {
	case text == "/{$}":
		return p, nil
	case text == "/":
		return p, fmt.Errorf("the path %q is ambiguous: write /* for every path, or /{$} for the root alone", text)
	case !strings.HasPrefix(text, "/"):
		return p, fmt.Errorf("the path %.80q must begin with /", text)
	case strings.HasSuffix(text, "/"):
		return p, fmt.Errorf("the path %.80q is ambiguous: drop the last / for that path alone, or add * for all under it", text)
	}
	for _, segment := range strings.Split(inner, "/")[1:] {
		literal, err := url.PathUnescape(segment)
		switch {
		case validWildcard.MatchString(segment):
		case strings.ContainsAny(literal, "*{}") || strings.HasPrefix(segment, ":"):
			return p, fmt.Errorf("the path %.80q has the segment %.80q: write {name} for any one segment, or end with /* for all the rest", text, segment)
		case err != nil || strings.Contains(literal, "/") || !isPlain("/"+literal):
			return p, fmt.Errorf("the path %.80q has the segment %.80q: write it plainly and with no query, and its other spellings match too", text, segment)
		}
		p.segments = append(p.segments, literal)
	}
	return p, nil
}

func isWildcard(segment string) bool { return segment[0] == '{' }

// mayName reports whether any backend could take a path for one that the pattern names.
func (p *pattern) mayName(path path) bool {
	if path.spelling != tangled {
		return p.names(path.segments, strings.EqualFold) || path.spelling == untidy && p.hasWildcard() && p.isWithin(path.segments)
	}
	return p.isWithin(path.segments)
}

// surelyNames reports whether every backend would.
func (p *pattern) surelyNames(path path) bool {
	return path.spelling == plain && p.names(path.segments, func(a, b string) bool { return a == b })
}

func (p *pattern) hasWildcard() bool { return slices.ContainsFunc(p.segments, isWildcard) }

func (p *pattern) names(segments string, equal func(a, b string) bool) bool {
	for _, want := range p.segments {
		var got string
		if got, segments, _ = strings.Cut(segments, "/"); got == "" || !isWildcard(want) && !equal(got, want) {
			return false
		}
	}
	return segments == "" || p.subtree
}

// isWithin reports whether a path has the pattern's literal segments in order, among any others.
// A wildcard needs none, as some routers give it an empty one.
func (p *pattern) isWithin(segments string) bool {
	for _, want := range p.segments {
		for found := isWildcard(want); !found; {
			if segments == "" {
				return false
			}
			var got string
			got, segments, _ = strings.Cut(segments, "/")
			found = strings.EqualFold(got, want)
		}
	}
	return true
}

// value returns the segment under a wildcard, or "" if backends could disagree on which that is.
func (p *pattern) value(path path, wildcard string) (segment string) {
	if path.spelling == tangled || !p.names(path.segments, strings.EqualFold) {
		return ""
	}
	for range slices.Index(p.segments, wildcard) + 1 {
		segment, path.segments, _ = strings.Cut(path.segments, "/")
	}
	return segment
}
