package gates

import "strings"

// Separator is between the values of a key. It is part of the stored formats.
const Separator = "\x00"

// JoinValues returns a key's text, and whether any value is missing. One that holds the separator
// could pass for two, and so is blanked.
func JoinValues(values []string) (text string, missing bool) {
	for i, value := range values {
		if value == "" || strings.Contains(value, Separator) {
			values[i], missing = "", true
		}
	}
	return strings.Join(values, Separator), missing
}
