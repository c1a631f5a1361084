package soak_test

import "slices"

// A trend compares the first third of some readings with the last.
type trend struct{ early, late float64 }

func trendOf(readings []float64) trend {
	thirds := medians(readings, 3)
	return trend{thirds[0], thirds[2]}
}

// medians returns that of each of some equal parts, which a fault or a restore in progress does not move.
func medians(readings []float64, parts int) (each []float64) {
	for i := range parts {
		if part := readings[i*len(readings)/parts : (i+1)*len(readings)/parts]; len(part) > 0 {
			each = append(each, slices.Sorted(slices.Values(part))[len(part)/2])
		}
	}
	return each
}

// A tolerance is how far a trend may rise: by a share of where it began, and an amount.
type tolerance struct{ share, amount float64 }

func (t tolerance) allows(tr trend) bool { return tr.late <= tr.early*(1+t.share)+t.amount }
