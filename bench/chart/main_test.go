package main

import (
	"strings"
	"testing"
)

const output = `
| cell | admitted | Allow | Batch | rate+mutex | rate+xsync | sethvargo | throttled | ulule | httprate |
|:--|--:|
| admitting, 1k Zipf, 1g    | 100% | 31.4 | 17.0 | 121 | 122 | 123 | 124 | 125 | 126 |
| admitting, 1M uniform, 1g | 100% | 97.0 | 43.0 | 521 | 522 | 523 | 524 | 525 | 526 |

| cell | Take |
| admitting, 1k Zipf, 1g | 35, 2.8× |
`

func TestTheChartHasTheFirstTablesFigures(t *testing.T) {
	var svg strings.Builder
	if err := draw(strings.NewReader(output), &svg); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{"31", "17", "97", "526", "1M keys"} {
		if !strings.Contains(svg.String(), ">"+text+"<") {
			t.Errorf("the chart does not show %q", text)
		}
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	for _, missing := range []string{"1M uniform", "ulule"} {
		if _, err := read(strings.NewReader(strings.ReplaceAll(output, missing, "other"))); err == nil || !strings.Contains(err.Error(), missing) {
			t.Errorf("without %s, the error is %v", missing, err)
		}
	}
}
