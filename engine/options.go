package engine

import "fmt"

type algorithmName string

const (
	unlimited      algorithmName = "unlimited"
	tokenBucket    algorithmName = "token-bucket"
	leakyBucket    algorithmName = "leaky-bucket"
	fixedWindow    algorithmName = "fixed-window"
	slidingWindow  algorithmName = "sliding-window"
	slidingLog     algorithmName = "sliding-log"
	slidingCounter algorithmName = "sliding-counter"
)

// algorithmNames lists the words that may follow a rate.
var algorithmNames = []algorithmName{tokenBucket, leakyBucket, fixedWindow, slidingWindow, slidingLog, slidingCounter}

// option returns the name of the algorithm's one option, or "".
func (a algorithmName) option() string {
	switch a {
	case tokenBucket:
		return "burst"
	case leakyBucket:
		return "queue"
	case fixedWindow:
		return "tz"
	case slidingWindow:
		return "slots"
	}
	return ""
}

// refuse explains that an option is not the algorithm's.
func (a algorithmName) refuse(option string) error {
	for _, owner := range algorithmNames {
		if option != "" && owner.option() == option {
			return fmt.Errorf("%s has no %s: remove it, or use %s", a, option, owner)
		}
	}
	if a.option() == "" {
		return fmt.Errorf("unknown option %q: %s takes none", option, a)
	}
	return fmt.Errorf("unknown option %q: %s takes %s", option, a, a.option())
}
