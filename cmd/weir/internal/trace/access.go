package trace

import (
	"slices"
	"strconv"
	"strings"
)

// An accessField is one of a line in the Common or the Combined format.
type accessField int

const (
	accessAddress accessField = iota
	accessUser
	accessTime
	accessHost
	accessForwarded
	accessMethod
	accessPath
	accessStatus
	accessBytes
	accessReferer
	accessAgent
	accessFields
)

var accessNames = [accessFields]string{"address", "user", "time", "host", "x_forwarded_for", "method", "path", "status", "bytes", "referer", "user_agent"}

// An accessLog is nginx's or Apache's.
type accessLog struct {
	byLine
	fields []accessField // for each wanted one, or -1
	// needsTail is set if anything after the size is wanted.
	needsTail bool
}

func accessLayout(w *wanted) (layout, error) {
	a := &accessLog{}
	for _, f := range w.fields {
		found := accessField(slices.IndexFunc(accessNames[:], func(name string) bool {
			return slices.ContainsFunc(f.names, func(asked string) bool {
				return plainName(asked) == name || slices.Contains(synonyms[name], asked) || asked == "http_"+name
			})
		}))
		a.fields, a.needsTail = append(a.fields, found), a.needsTail || found >= accessReferer || found == accessForwarded
	}
	if missing := w.lacking(func(i int) bool { return a.fields[i] >= 0 }); missing != nil {
		return layout{}, lacks(missing, "an access log, with its "+strings.Join(accessNames[:], ", ")+",")
	}
	return layout{format: a, costed: a.fields[w.cost] >= 0}, nil
}

func isAccessLine(line string) bool {
	var parts [accessFields]string
	return splitAccess(line, &parts, false) && !strings.ContainsAny(parts[accessAddress], delimiters)
}

func (a *accessLog) next(text string, values []string, _ *scratch) (int, error) {
	line, length := firstLine(text)
	if line == "" {
		return length, errSkip
	}
	var parts [accessFields]string
	if !splitAccess(line, &parts, a.needsTail) {
		return length, badValue("the line", line, "is not in the Common or the Combined format")
	}
	for i, f := range a.fields {
		switch {
		case f < 0:
		case parts[f] != "-":
			values[i] = unescape(parts[f])
		case f == accessBytes:
			values[i] = "0"
		}
	}
	return length, nil
}

// splitAccess reads: [host:port] address ident user [time] "request" status bytes "referer" "agent" "forwarded".
func splitAccess(line string, parts *[accessFields]string, tail bool) bool {
	// A client chooses its user name, but cannot get a bare quote into it.
	who, rest, found := strings.Cut(line, `] "`)
	open := strings.LastIndexByte(who, '[')
	if !found || open < 1 || !splitWho(who[:open-1], parts) {
		return false
	}
	parts[accessTime] = who[open+1:]

	request, rest, closed := cutQuoted(rest)
	if method, target, ok := strings.Cut(request, " "); ok {
		if protocol := strings.LastIndexByte(target, ' '); protocol >= 0 {
			target = target[:protocol]
		}
		parts[accessMethod], parts[accessPath] = method, target
	}
	parts[accessStatus], rest, _ = strings.Cut(rest, " ")
	parts[accessBytes], rest, _ = strings.Cut(rest, " ")
	for _, f := range [...]accessField{accessReferer, accessAgent, accessForwarded} {
		if tail && strings.HasPrefix(rest, `"`) && parts[f] == "" {
			parts[f], rest, _ = cutQuoted(rest[1:])
		}
	}
	status := parts[accessStatus]
	return closed && parts[accessBytes] != "" && (status == "-" || status != "" && leadingDigits(status) == status)
}

// splitWho reads what is before the time.
func splitWho(who string, parts *[accessFields]string) bool {
	hops, user, anonymous := strings.Cut(who, " - ") // the ident, which is nearly always a dash
	if !anonymous {
		words := strings.Fields(who)
		if len(words) != 3 {
			return false
		}
		hops, user = words[0], words[2]
	}
	if first, rest, several := strings.Cut(hops, " "); several && !strings.HasSuffix(first, ",") {
		parts[accessHost], hops = first, rest
	}
	// Some servers log the forwarding header in place of the address.
	if comma := strings.LastIndexByte(hops, ','); comma >= 0 {
		parts[accessForwarded], hops = hops[:comma], strings.TrimSpace(hops[comma+1:])
	}
	parts[accessAddress], parts[accessUser] = hops, user
	return hops != "" && strings.IndexByte(hops, ' ') < 0
}

// cutQuoted takes the text after an opening quote, and returns what follows the closing one and a space.
func cutQuoted(text string) (inside, rest string, closed bool) {
	for end := 0; ; end++ {
		i := strings.IndexByte(text[end:], '"')
		if i < 0 {
			return "", "", false
		}
		end += i
		backslashes := end - len(strings.TrimRight(text[:end], `\`))
		// Old servers do not escape a quote, so one ends the field only before a space.
		if rest, spaced := strings.CutPrefix(text[end+1:], " "); backslashes%2 == 0 && (spaced || rest == "") {
			return text[:end], rest, true
		}
	}
}

// unescape reads \", \\ and \xHH, which are as in Go.
func unescape(value string) string {
	if strings.IndexByte(value, '\\') >= 0 {
		if plain, err := strconv.Unquote(`"` + value + `"`); err == nil {
			return plain
		}
	}
	return value
}
