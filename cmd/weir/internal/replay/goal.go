package replay

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/weir/weir/cmd/weir/internal/trace"
)

var goalPattern = regexp.MustCompile(`^(?:touch |deny )?(?:at most )?(\d*\.?\d+) ?%(?:(?: of)? (clients|keys|requests))?$`)

// A Goal is the most that a limit may deny.
type Goal struct {
	Percent float64
	// OfRequests counts requests that are denied, and not clients who have any.
	OfRequests bool
}

// ParseGoal reads "0.1%", "0.1% of clients" or "1% of requests", and what [Goal.String] returns.
func ParseGoal(text string) (Goal, error) {
	if parts := goalPattern.FindStringSubmatch(strings.ToLower(strings.Join(strings.Fields(text), " "))); parts != nil {
		if percent, _ := strconv.ParseFloat(parts[1], 64); percent < 100 { // it is a number
			return Goal{percent, parts[2] == "requests"}, nil
		}
	}
	return Goal{}, fmt.Errorf(`the goal %q must be under 100%%, and like "0.1%% of clients" or "1%% of requests"`, text)
}

func (g Goal) String() string {
	percent := strconv.FormatFloat(g.Percent, 'f', -1, 64)
	if g.OfRequests {
		return "deny at most " + percent + "% of requests"
	}
	return "touch at most " + percent + "% of clients"
}

// Allowance returns how many of that many may be denied. 0.7% of 1,000 is 7, though floats say less.
func (g Goal) Allowance(of int) int { return min(int(g.Percent*float64(of)/100+1e-6), max(of-1, 0)) }

// A Score is how a limit did against a goal: it denied that many clients or requests, of so many.
type Score struct {
	Denied int  `json:"denied"`
	Of     int  `json:"of"`
	Met    bool `json:"met"`
}

// population returns how many requests or clients the goal is a share of.
func (g Goal) population(log *trace.Trace) (count int) {
	if g.OfRequests {
		return len(log.Requests)
	}
	seen := make([]bool, len(log.Keys))
	for _, r := range log.Requests {
		if key := log.Key(r); !seen[key] {
			seen[key] = true
			count++
		}
	}
	return count
}

func (g Goal) score(r *Result, population int) Score {
	denied := r.Affected
	if g.OfRequests {
		denied = r.Denied
	}
	return Score{denied, population, denied <= g.Allowance(population)}
}
