package rules

import (
	"net/url"
	"strings"
)

// maxDecodings is how many more times than package http a backend might percent-decode a path.
const maxDecodings = 3

// A spelling says how far backends could disagree on what a path names.
type spelling uint8

const (
	// A plain path has one reading, but for its letter case and a final slash.
	plain spelling = iota
	// An untidy one has empty or "." segments, ;parameters or further encoding, which a backend
	// may ignore.
	untidy
	// A tangled one has ".." or a disguised separator. A backend may take it for any path that
	// is left when some segments are dropped.
	tangled
)

// A path is a request's, with all that a backend may ignore taken out.
type path struct {
	segments string // with a slash between two, and none at either end
	spelling
}

func pathOf(u *url.URL) path {
	text := u.Path
	if u.Opaque != "" { // as in "GET http:login"
		text = u.Opaque
	}
	hidden := strings.Count(u.RawPath, "/") != strings.Count(text, "/") && u.RawPath != ""
	if inner := strings.TrimSuffix(text, "/"); !hidden && u.Path != "" && isPlain(inner) {
		return path{segments: strings.TrimPrefix(inner, "/")}
	}

	p, slashes := path{spelling: untidy}, strings.Count(text, "/")
	for range maxDecodings {
		text = decodeLeniently(text)
	}
	if hidden || u.Opaque != "" || strings.Count(text, "/") != slashes || strings.ContainsAny(text, disguises) {
		p.spelling = tangled
	}
	var kept []string
	for segment := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '/' || strings.ContainsRune(disguises, c) }) {
		segment, _, _ = strings.Cut(segment, ";")
		switch segment = strings.TrimFunc(segment, func(c rune) bool { return c <= ' ' }); segment {
		case "..":
			p.spelling = tangled
		case "", ".":
		default:
			kept = append(kept, segment)
		}
	}
	p.segments = strings.Join(kept, "/")
	return p
}

// disguises end a segment, or the whole path, for some backends.
const disguises = "\\?#\x00"

// isPlain takes a path without its final slash.
func isPlain(text string) bool {
	for text != "" {
		if text[0] != '/' {
			return false
		}
		end := 1
		for ; end < len(text) && text[end] != '/'; end++ {
			if c := text[end]; c < ' ' || c == '%' || c == ';' || c == '\\' || c == '?' || c == '#' {
				return false
			}
		}
		segment := text[1:end]
		if segment == "" || segment == "." || segment == ".." || segment[0] == ' ' || segment[len(segment)-1] == ' ' {
			return false
		}
		text = text[end:]
	}
	return true
}

// decodeLeniently leaves a percent sign that begins no escape, where package url would refuse
// the whole text.
func decodeLeniently(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	decoded := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == '%' && i+3 <= len(text) {
			if escaped, err := url.PathUnescape(text[i : i+3]); err == nil {
				decoded, i = append(decoded, escaped...), i+2
				continue
			}
		}
		decoded = append(decoded, text[i])
	}
	return string(decoded)
}
