package trace

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// sampledLines is how many lines of a file show which names it uses.
const sampledLines = 1000

// jsonLines has an object on each line.
type jsonLines struct {
	byLine
	// paths has, for each wanted field, where to look in turn.
	paths [][]string
}

func isJSON(line string) bool { return strings.HasPrefix(line, "{") && gjson.Valid(line) }

// jsonLayout gives each field one name for the whole file. A server's other messages have fields
// such as "address" too, and must not pass for requests.
func jsonLayout(head string, w *wanted) (layout, error) {
	sample := strings.SplitN(head, "\n", sampledLines+1)
	sample = sample[:min(len(sample), sampledLines)]
	j, spellings := new(jsonLines), map[string]string{}
	for _, line := range sample {
		for name := range gjson.Parse(line).ForEach {
			spellings[plainName(name.Str)] = name.Str
		}
	}
	for i, f := range w.fields {
		var paths []string
		for _, name := range f.names {
			paths = append(paths, pathsOf(name)...)
			if spelling := spellings[plainName(name)]; spelling != "" && spelling != name {
				paths = append(paths, gjson.Escape(spelling))
			}
		}
		used := slices.IndexFunc(paths, func(path string) bool {
			return slices.ContainsFunc(sample, func(line string) bool { return gjson.Get(line, path).Exists() })
		})
		if mayBeRare := f.forRules || slices.Contains(w.key, i) && f.required; used >= 0 {
			paths = paths[used : used+1]
		} else if !mayBeRare {
			paths = nil
		}
		j.paths = append(j.paths, paths)
	}
	if isCaddy := j.paths[w.address] != nil && strings.HasPrefix(j.paths[w.address][0], "request."); isCaddy && w.Key == nil {
		j.paths[w.key[0]] = nil
	}
	if missing := w.lacking(func(i int) bool { return j.paths[i] != nil }); missing != nil {
		return layout{}, lacks(missing, "the JSON")
	}
	return layout{format: j, costed: j.paths[w.cost] != nil, unit: unitOf(j.paths[w.time][0])}, nil
}

// pathsOf takes the dots in a name for nesting, or else for part of it.
func pathsOf(name string) []string {
	steps := strings.Split(name, ".")
	for i, step := range steps {
		steps[i] = gjson.Escape(step)
	}
	return slices.Compact([]string{strings.Join(steps, "."), gjson.Escape(name)})
}

func (j *jsonLines) next(text string, values []string, _ *scratch) (int, error) {
	line, length := firstLine(text)
	if line == "" {
		return length, errSkip
	}
	if !isJSON(line) {
		return length, badValue("the line", line, "is not a JSON object")
	}
	for i, paths := range j.paths {
		for _, path := range paths {
			if values[i] = textOf(gjson.Get(line, path)); values[i] != "" {
				break
			}
		}
	}
	return length, nil
}

// textOf keeps a number's digits. Of a list, which is how Caddy logs a header, it returns the items on lines.
func textOf(value gjson.Result) string {
	switch {
	case value.IsArray():
		items := make([]string, 0, 2)
		for _, item := range value.ForEach {
			if !item.IsArray() {
				items = append(items, textOf(item))
			}
		}
		return strings.Join(items, "\n")
	case value.Type == gjson.Null || value.Str == "-" || value.Str == "REDACTED":
		return ""
	case value.Type == gjson.String:
		return value.Str
	}
	return value.Raw
}
