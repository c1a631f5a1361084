package report

import "testing"

func TestShareIsNeverRoundedToNoneOrAll(t *testing.T) {
	for part, want := range map[int]string{0: "0", 1: "1 (<0.1%)", 9_999: "9999 (>99.9%)", 10_000: "10000 (100.0%)"} {
		if got := withShare(part, 10_000); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
