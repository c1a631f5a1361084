package rules

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	maxFileBytes = 16 << 20
	// maxValues bounds what aliases can multiply a file into.
	maxValues     = 2_000_000
	maxMergeDepth = 16
)

// An Error is a fault in a rule file.
type Error struct {
	// Line counts from 1, and is 0 for a fault of the whole file.
	Line  int
	Cause error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause.Error()
	}
	return fmt.Sprintf("line %d: %v", e.Line, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

var errEmpty = errors.New(`the file is empty: to limit nothing, write "rules: []"`)

// readDocument returns the root of a file's one document.
func readDocument(r io.Reader) (root *yaml.Node, err error) {
	text, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, &Error{Cause: fmt.Errorf("the file is over %d MiB", maxFileBytes>>20)}
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &Error{Cause: errEmpty}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, &Error{document.Line, errors.New(`a second document begins here: remove the "---", and keep one list of rules`)}
		default:
			root = document.Content[0]
		}
	}
}

func syntaxError(err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return &Error{Cause: err}
	}
	cause := load.Message
	if load.ContextMsg != "" && load.ContextMark.Line > 0 {
		cause += fmt.Sprintf(", %s that begins on line %d", load.ContextMsg, load.ContextMark.Line)
	}
	return &Error{load.Mark.Line, fmt.Errorf(`it is not YAML: %s. Indent with spaces, and quote a value that has *, { or ": "`, cause)}
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// A reader walks a document. It keeps the first fault, and yields nothing after it.
type reader struct {
	// isShared is set if the limits are for an authority.
	isShared bool
	err      error
	values   int
}

// check reports whether there has been no fault.
func (r *reader) check(n *yaml.Node, err error) bool {
	if r.err == nil && err != nil {
		r.err = &Error{n.Line, err}
	}
	return r.err == nil
}

// count takes each item of a list, and each entry of a mapping.
func (r *reader) count(n *yaml.Node) {
	if r.values++; r.values > maxValues {
		r.check(n, fmt.Errorf("the file has over %d values, counting what its aliases repeat", maxValues))
	}
}

// resolve follows an alias.
func (r *reader) resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// text returns a value as it is written, even if it looks like a number.
func (r *reader) text(n *yaml.Node, what string) string {
	switch n = r.resolve(n); {
	case n.Kind != yaml.ScalarNode:
		r.check(n, fmt.Errorf("%s must be a single value", what))
	case n.Value == "" || isNull(n):
		r.check(n, fmt.Errorf("%s has no value", what))
	}
	return n.Value
}

// each yields a list's items. Anything else stands for a list of one.
func (r *reader) each(n *yaml.Node, what string) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) {
		items := []*yaml.Node{r.resolve(n)}
		if items[0].Kind == yaml.SequenceNode {
			items = items[0].Content
		}
		if len(items) == 0 {
			r.check(n, fmt.Errorf("%s is an empty list", what))
		}
		for _, item := range items {
			if r.count(item); r.err != nil || !yield(r.resolve(item)) {
				return
			}
		}
	}
}

// isBlank reports whether a section has nothing in it, as when its entries are commented out.
func (r *reader) isBlank(n *yaml.Node) bool {
	n = r.resolve(n)
	return isNull(n) || n.Kind != yaml.ScalarNode && len(n.Content) == 0
}

// pairs visits a mapping's entries, and then those of any that "<<" merges into it.
func (r *reader) pairs(n *yaml.Node, what string, visit func(name string, key, value *yaml.Node)) {
	seen := map[string]bool{}
	var walk func(n *yaml.Node, depth int)
	walk = func(n *yaml.Node, depth int) {
		if n = r.resolve(n); n.Kind != yaml.MappingNode {
			r.check(n, fmt.Errorf(`%s must be "name: value" pairs`, what))
		} else if depth > maxMergeDepth {
			r.check(n, fmt.Errorf(`"<<" is nested more than %d deep`, maxMergeDepth))
		}
		var merged []*yaml.Node
		lines := map[string]int{}
		for i := 0; i+1 < len(n.Content) && r.err == nil; i += 2 {
			key, value := n.Content[i], n.Content[i+1]
			r.count(key)
			switch name := r.text(key, "a name in "+what); {
			case r.err != nil:
			case key.ShortTag() == "!!merge":
				merged = slices.AppendSeq(merged, r.each(value, `"<<"`))
			case lines[name] != 0 && what == "overrides": // whose names may be secrets
				r.check(key, fmt.Errorf("a key is given twice in overrides, here and on line %d", lines[name]))
			case lines[name] != 0:
				r.check(key, fmt.Errorf("%.80q is given twice in %s, here and on line %d", name, what, lines[name]))
			case seen[name]:
				lines[name] = key.Line
			default:
				seen[name], lines[name] = true, key.Line
				visit(name, key, value)
			}
		}
		for _, m := range merged {
			walk(m, depth+1)
		}
	}
	walk(n, 0)
}

// fields are what a mapping may hold, each with the function that reads it.
type fields map[string]func(*yaml.Node)

// hints are for fields that people expect, and that are written elsewhere.
var hints = map[string]string{
	"algorithm": `it is part of the limit, as in "100/m sliding-window"`,
	"burst":     `it is part of the limit, as in "100/m burst=20"`,
	"layers":    "every rule that matches a request is a layer",
}

func (r *reader) fields(n *yaml.Node, what string, known fields) {
	r.pairs(n, what, func(name string, key, value *yaml.Node) {
		if read := known[name]; read != nil {
			read(value)
			return
		}
		hint, ok := hints[name]
		if !ok {
			hint = "it can have " + strings.Join(slices.Sorted(maps.Keys(known)), ", ")
		}
		r.check(key, fmt.Errorf("unknown field %.80q in %s: %s", name, what, hint))
	})
}
