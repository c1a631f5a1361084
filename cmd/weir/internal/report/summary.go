// Package report writes what a replay found: for people, for programs, and as a page.
package report

import (
	"encoding/json"
	"io"
	"time"

	"github.com/weir/weir/cmd/weir/internal/replay"
	"github.com/weir/weir/cmd/weir/internal/safe"
	"github.com/weir/weir/engine"
)

// A Summary is all that a replay found. Its comparison has at least one result.
type Summary struct {
	*replay.Comparison
	// Suggestion is nil unless one was asked for. Its limit is then the last result's.
	Suggestion *replay.Suggestion
	Files      []string
}

type summaryJSON struct {
	Requests    int             `json:"requests"`
	Keys        int             `json:"keys"`
	Unreadable  int             `json:"unreadable"`
	Start       time.Time       `json:"start,omitzero"`
	End         time.Time       `json:"end,omitzero"`
	Span        seconds         `json:"span"`
	OfferedPeak float64         `json:"offered_peak"`
	resultJSON                  // the first
	Limits      []resultJSON    `json:"limits,omitempty"`
	Suggestion  *suggestionJSON `json:"suggestion,omitempty"`
}

type resultJSON struct {
	Limit        safe.Text      `json:"limit"`
	Allowed      int            `json:"allowed"`
	Denied       int            `json:"denied"`
	Reasons      map[string]int `json:"reasons"`
	KeysAffected int            `json:"keys_affected"`
	WorstKeys    []keyJSON      `json:"worst_keys"`
	Delayed      int            `json:"delayed"`
	MeanDelay    seconds        `json:"mean_delay"`
	LongestDelay seconds        `json:"longest_delay"`
	Peak         float64        `json:"peak"`
	Rules        []ruleJSON     `json:"rules,omitempty"`
}

type keyJSON struct {
	Key      safe.Text `json:"key"`
	Requests uint32    `json:"requests"`
	Denied   uint32    `json:"denied"`
}

type ruleJSON struct {
	Name   string       `json:"name"`
	Limit  engine.Limit `json:"limit"`
	Denied int64        `json:"denied"`
	Shadow bool         `json:"shadow,omitempty"`
}

type suggestionJSON struct {
	Goal    string       `json:"goal"`
	Limit   engine.Limit `json:"limit"`
	Whole   replay.Score `json:"whole"`
	Fitted  engine.Limit `json:"fitted"`
	Split   time.Time    `json:"split"`
	Earlier replay.Score `json:"earlier"`
	Later   replay.Score `json:"later"`
}

// WriteJSON writes one object.
func (s *Summary) WriteJSON(w io.Writer) error {
	out := summaryJSON{Requests: len(s.Log.Requests), Keys: s.Keys, Unreadable: s.Log.Unreadable, OfferedPeak: s.Offered.Peak}
	out.Start, out.End = s.Log.Bounds()
	out.Span = seconds(out.End.Sub(out.Start))
	for _, r := range s.Results {
		out.Limits = append(out.Limits, s.resultJSON(r))
	}
	if out.resultJSON = out.Limits[0]; len(out.Limits) == 1 {
		out.Limits = nil
	}
	if g := s.Suggestion; g != nil {
		out.Suggestion = &suggestionJSON{g.Goal.String(), g.Limit, g.Whole, g.Fitted, g.Split, g.Earlier, g.Later}
	}
	return json.NewEncoder(w).Encode(out)
}

func (s *Summary) resultJSON(r *replay.Result) resultJSON {
	out := resultJSON{
		Limit: safe.Text(r.Name), Allowed: len(s.Log.Requests) - r.Denied, Denied: r.Denied, Reasons: map[string]int{},
		KeysAffected: r.Affected, WorstKeys: []keyJSON{},
		Delayed: r.Delayed, MeanDelay: seconds(r.MeanDelay), LongestDelay: seconds(r.LongestDelay),
		Peak: r.Admitted.Peak, Rules: rulesOf(r),
	}
	for reason, count := range r.Reasons {
		if count > 0 {
			out.Reasons[engine.Reason(reason).String()] = count
		}
	}
	for _, key := range r.Worst {
		out.WorstKeys = append(out.WorstKeys, keyJSON{safe.Text(s.Log.Keys[key]), s.Requests[key], r.Denials[key]})
	}
	return out
}

func rulesOf(r *replay.Result) (all []ruleJSON) {
	if r.Rules == nil {
		return nil
	}
	for _, rule := range r.Rules.Rules() {
		stats := rule.Limiter.Stats()
		all = append(all, ruleJSON{rule.Limiter.Name(), rule.Limiter.Limit(), stats.Denied, stats.Shadow})
	}
	return all
}
