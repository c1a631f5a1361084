package rules_test

import (
	"fmt"
	"strings"
	"testing"

	check "github.com/weir/weir/engine/internal/adaptertest"
	"github.com/weir/weir/engine/rules"
)

// runPerAlgorithm gives test a way to write a daily limit under which a new key can spend exactly count.
func runPerAlgorithm(t *testing.T, test func(t *testing.T, formatLimit func(count int) string)) {
	for _, algorithm := range []string{"token-bucket", "leaky-bucket", "fixed-window", "sliding-window", "sliding-log", "sliding-counter"} {
		t.Run(algorithm, func(t *testing.T) {
			test(t, func(count int) string {
				if algorithm == "leaky-bucket" {
					return fmt.Sprintf("%d/d leaky-bucket queue=%d", count, count-1)
				}
				return fmt.Sprintf("%d/d %s", count, algorithm)
			})
		})
	}
}

// formatRuleFile returns a file with one rule, keyed by the header X-Key.
func formatRuleFile(limit, otherFields string) string {
	return fmt.Sprintf("rules: [{name: quota, key: header:X-Key, limit: %s, %s}]", limit, otherFields)
}

// drainCapacity returns the number of requests admitted for key, up to 2,000.
func drainCapacity(set *rules.Set, key string) (admitted int) {
	for r := request("GET /|X-Key: " + key); admitted < 2000 && take(set, r).Allowed; {
		admitted++
	}
	return admitted
}

func TestReload_KeepsUsageThroughCountZeroAndUnlimited(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, formatLimit func(int) string) {
		for temporary, expected := range map[string]int{"0/s": 0, "unlimited": 2000} {
			set := open(t, formatRuleFile(formatLimit(50), ""), rules.Options{})
			check.Equal(t, "requests admitted at first", drainCapacity(set, "a"), 50)
			reload(t, set, formatRuleFile(temporary, ""))
			check.Equal(t, "requests admitted under "+temporary, drainCapacity(set, "a"), expected)
			reload(t, set, formatRuleFile(formatLimit(50), ""))
			check.Equal(t, "requests admitted after "+temporary, drainCapacity(set, "a"), 0)
		}
	})
}

func TestOverride_KeepsTheUsageOfItsKey(t *testing.T) {
	runPerAlgorithm(t, func(t *testing.T, formatLimit func(int) string) {
		set := open(t, formatRuleFile(formatLimit(50), ""), rules.Options{})
		check.Equal(t, "requests admitted at first", drainCapacity(set, "a"), 50)
		reload(t, set, formatRuleFile(formatLimit(50), "overrides: {a: "+formatLimit(20)+"}"))
		check.Equal(t, "requests admitted under the override", drainCapacity(set, "a"), 0)
		reload(t, set, formatRuleFile(formatLimit(50), ""))
		check.Equal(t, "requests admitted after its removal", drainCapacity(set, "a"), 0)
	})
}

func TestPlan_KeepsTheUsageOfAKeyThatMoves(t *testing.T) {
	set, admitted := open(t, "rules: []", rules.Options{}), 0
	for _, count := range []int{1000, 1100, 100} {
		reload(t, set, formatRuleFile("1/s", fmt.Sprintf("plans: {plan%d: {limit: %[1]d/month fixed-window, keys: [a]}}", count)))
		admitted += drainCapacity(set, "a")
	}
	check.Equal(t, "requests admitted", admitted, 1100)
}

func TestOverrides_CanExceed10000(t *testing.T) {
	const overrideCount = 20_000
	var overrides strings.Builder
	for index := range overrideCount {
		fmt.Fprintf(&overrides, "key%d: %d/d,\n ", index, overrideCount-index)
	}
	set := open(t, formatRuleFile("5/d", "overrides: {"+overrides.String()+"}"), rules.Options{})
	check.Equal(t, "requests admitted under an override", drainCapacity(set, fmt.Sprint("key", overrideCount-30)), 30)
	check.Equal(t, "requests admitted without one", drainCapacity(set, "other"), 5)
}
