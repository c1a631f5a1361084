package trace

// A decimal is a number as it was written, so that no digit is rounded.
type decimal struct {
	negative        bool
	whole, fraction string
	mark            byte // the point or comma before the fraction, or 0
}

// splitDecimal reports whether text is digits, perhaps with a sign and a fraction.
func splitDecimal(text string) (d decimal, ok bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		d.negative, text = text[0] == '-', text[1:]
	}
	d.whole = leadingDigits(text)
	rest := text[len(d.whole):]
	if rest != "" && (rest[0] == '.' || rest[0] == ',') {
		d.mark, d.fraction = rest[0], leadingDigits(rest[1:])
		rest = rest[1+len(d.fraction):]
	}
	return d, rest == "" && len(d.whole)+len(d.fraction) > 0
}

// mayBeGrouped reports whether the mark could as well separate thousands.
func (d decimal) mayBeGrouped() bool {
	return len(d.fraction) == 3 && d.whole != "" && len(d.whole) <= 3 && d.whole[0] != '0'
}

func leadingDigits(text string) string {
	end := 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end]
}
