package trace

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// exportedNumber matches a number as a spreadsheet or R may write it: 5.0, 5,00
// or 1e+05. Its bounds keep the arithmetic cheap.
var exportedNumber = regexp.MustCompile(`^[+-]?\d{1,40}([.,]\d{1,40})?([eE]\+?\d\d?)?$`)

func parseCost(text string) (int64, error) {
	if cost, err := strconv.ParseInt(text, 10, 64); err == nil {
		return cost, nil
	}
	if d, ok := splitDecimal(text); ok && d.mayBeGrouped() {
		return 0, ambiguous("cost", text, "could be a fraction or thousands: write digits alone, such as 1 or 1500")
	}
	var cost *big.Rat
	if exportedNumber.MatchString(text) {
		cost, _ = new(big.Rat).SetString(strings.Replace(text, ",", ".", 1))
	}
	switch {
	case cost == nil || !cost.IsInt():
		return 0, badValue("cost", text, "is not a whole number: write digits alone, such as 1 or 1500")
	case !cost.Num().IsInt64():
		return 0, badValue("cost", text, "does not fit 64 bits: count in a larger unit")
	}
	return cost.Num().Int64(), nil
}
