package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/weir/weir/cmd/weir/internal/replay"
	"github.com/weir/weir/cmd/weir/internal/safe"
	"github.com/weir/weir/cmd/weir/internal/trace"
	"github.com/weir/weir/engine"
)

// A table is part of the summary for people, in the terminal and on the page alike. Its cells are
// safe to print.
type table struct {
	Title string
	// Header is nil if the rows are names and values.
	Header []string
	Rows   [][]string
}

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

// WriteText writes the summary for a terminal.
func (s *Summary) WriteText(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for i, t := range s.tables() {
		if i > 0 {
			fmt.Fprintln(out)
		}
		for _, row := range slices.Concat([][]string{t.Header}, t.Rows) {
			if row != nil {
				fmt.Fprintln(out, strings.Join(row, "\t"))
			}
		}
	}
	return out.Flush()
}

func (s *Summary) tables() []table {
	all := []table{s.logTable(), s.suggestionTable(), s.limitTable(), s.ruleTable(), s.keyTable()}
	return slices.DeleteFunc(all, func(t table) bool { return t.Rows == nil })
}

func (s *Summary) logTable() table {
	t := table{Title: "The log"}
	t.add("Requests", strconv.Itoa(len(s.Log.Requests)))
	if bad := s.Log.Unreadable; bad > 0 {
		t.add("Unreadable lines", withShare(bad, bad+len(s.Log.Requests)))
	}
	t.add("Keys", strconv.Itoa(s.Keys))
	if start, end := s.Log.Bounds(); len(s.Log.Requests) > 0 {
		t.add("Time span", fmt.Sprintf("%v, from %s to %s UTC", end.Sub(start), start.Format(time.DateTime), end.Format(time.DateTime)))
	}
	if s.Offered.Peak > 0 {
		t.add("Peak offered", s.perSecond(s.Offered.Peak)+", at "+s.Offered.PeakAt.Format(time.DateTime))
	}
	return t
}

func (s *Summary) suggestionTable() table {
	t, g := table{Title: "Suggestion"}, s.Suggestion
	if g == nil {
		return t
	}
	outcome := func(score replay.Score) string {
		what, verdict := "touches %s of %d clients", "over"
		if g.Goal.OfRequests {
			what = "denies %s of %d requests"
		}
		if score.Met {
			verdict = "within"
		}
		return fmt.Sprintf(what+": %s the goal's %d", withShare(score.Denied, score.Of), score.Of, verdict, g.Goal.Allowance(score.Of))
	}
	t.add("Goal", g.Goal.String())
	t.add("Fitted", fmt.Sprintf("%v, on the requests before %s", g.Fitted, g.Split.Format(time.DateTime)))
	t.add("Earlier part", outcome(g.Earlier))
	t.add("Later part", outcome(g.Later))
	if g.Limit == g.Fitted {
		t.add("Suggested", g.Limit.String())
	} else {
		t.add("Suggested", g.Limit.String()+", fitted again on the whole log")
	}
	t.add("Whole log", outcome(g.Whole))
	return t
}

// across returns a row with a cell for each result.
func (s *Summary) across(cell func(*replay.Result) string, first ...string) []string {
	for _, r := range s.Results {
		first = append(first, cell(r))
	}
	return first
}

func nameOf(r *replay.Result) string { return safe.Text(r.Name).String() }

func (s *Summary) limitTable() table {
	t, requests := table{Title: "Limits", Header: s.across(nameOf, "Limit")}, len(s.Log.Requests)
	row := func(name string, cell func(*replay.Result) string) { t.add(s.across(cell, name)...) }
	some := func(holds func(*replay.Result) bool) bool { return slices.ContainsFunc(s.Results, holds) }

	row("Allowed", func(r *replay.Result) string { return strconv.Itoa(requests - r.Denied) })
	row("Denied", func(r *replay.Result) string { return withShare(r.Denied, requests) })
	// Being over the limit is the usual reason, and alone needs no mention.
	mixed := some(func(r *replay.Result) bool { return r.Reasons[engine.OverLimit] < r.Denied })
	for reason := range s.Results[0].Reasons {
		if mixed && some(func(r *replay.Result) bool { return r.Reasons[reason] > 0 }) {
			row("  "+engine.Reason(reason).String(), func(r *replay.Result) string { return strconv.Itoa(r.Reasons[reason]) })
		}
	}
	row("Keys affected", func(r *replay.Result) string { return withShare(r.Affected, s.Keys) })
	if some(func(r *replay.Result) bool { return r.Delayed > 0 }) {
		row("Delayed", func(r *replay.Result) string { return withShare(r.Delayed, requests) })
		row("Mean delay", func(r *replay.Result) string { return roughly(r.MeanDelay) })
		row("Longest delay", func(r *replay.Result) string { return roughly(r.LongestDelay) })
	}
	row("Peak admitted", func(r *replay.Result) string { return s.perSecond(r.Admitted.Peak) })
	return t
}

func (s *Summary) ruleTable() table {
	t := table{Title: "Rules", Header: []string{"Rule", "Limit", "Denied"}}
	for _, r := range s.Results {
		for _, rule := range rulesOf(r) {
			denied := withShare(int(rule.Denied), len(s.Log.Requests))
			if rule.Shadow {
				denied += ", in shadow mode"
			}
			t.add(rule.Name, rule.Limit.String(), denied)
		}
	}
	return t
}

func (s *Summary) keyTable() table {
	t := table{Title: "Denials of the worst-hit keys", Header: s.across(nameOf, "Worst-hit key", "Requests")}
	if len(s.Results) == 1 {
		t.Header[2] = "Denied"
	}
	var shown []trace.KeyID
	for _, result := range s.Results {
		for _, key := range result.Worst {
			if !slices.Contains(shown, key) {
				requests := int(s.Requests[key])
				denials := func(r *replay.Result) string { return withShare(int(r.Denials[key]), requests) }
				t.add(s.across(denials, safe.Text(s.Log.Keys[key]).String(), strconv.Itoa(requests))...)
				shown = append(shown, key)
			}
		}
	}
	return t
}

func (s *Summary) perSecond(amount float64) string {
	if s.Log.Weighted {
		return fmt.Sprintf("cost %.0f/s", amount)
	}
	return fmt.Sprintf("%.0f/s", amount)
}

// roughly keeps three digits.
func roughly(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

// withShare writes part with its percentage of whole, which it never rounds to
// none or all.
func withShare(part, whole int) string {
	if part == 0 {
		return "0"
	}
	switch percent := 100 * float64(part) / float64(whole); {
	case percent < 0.1:
		return fmt.Sprintf("%d (<0.1%%)", part)
	case percent > 99.9 && part < whole:
		return fmt.Sprintf("%d (>99.9%%)", part)
	default:
		return fmt.Sprintf("%d (%.1f%%)", part, percent)
	}
}
