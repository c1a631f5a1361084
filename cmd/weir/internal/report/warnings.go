package report

import (
	"fmt"

	"github.com/weir/weir/cmd/weir/internal/trace"
)

// Warnings says what a log's results leave out.
func Warnings(log *trace.Trace) (lines []string) {
	for _, fault := range log.Examples {
		lines = append(lines, "skipped "+fault.Error())
	}
	if more := log.Unreadable - len(log.Examples); more > 0 {
		lines = append(lines, fmt.Sprintf("skipped %d more lines that cannot be read", more))
	}
	for _, field := range log.Absent {
		lines = append(lines, fmt.Sprintf("a file has no value for %s, so its requests were decided as having none: log it, or name its field with --field %[1]s=NAME", field))
	}
	return lines
}
