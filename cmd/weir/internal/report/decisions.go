package report

import (
	"io"
	"iter"
	"strconv"

	"github.com/weir/weir/cmd/weir/internal/safe"
	"github.com/weir/weir/cmd/weir/internal/trace"
	"github.com/weir/weir/engine"
)

// Decisions writes a JSON object a line. It appends the fields itself, which
// spares every line reflection and allocation.
func Decisions(w io.Writer, log *trace.Trace, decisions iter.Seq2[trace.Request, *engine.Decision]) error {
	var line []byte
	for request, decision := range decisions {
		line = appendDecision(line[:0], log, request, decision)
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func appendDecision(b []byte, log *trace.Trace, request trace.Request, d *engine.Decision) []byte {
	b = seconds(request.UnixNano).appendJSON(append(b, `{"time":`...))
	b = safe.Text(log.Keys[log.Key(request)]).AppendJSON(append(b, `,"key":`...))
	b = strconv.AppendInt(append(b, `,"cost":`...), log.Cost(request), 10)
	b = strconv.AppendBool(append(b, `,"allowed":`...), d.Allowed)
	b = strconv.AppendInt(append(b, `,"remaining":`...), d.Remaining, 10)
	b = seconds(d.RetryAfter).appendJSON(append(b, `,"retry_after":`...))
	b = seconds(d.ResetAfter).appendJSON(append(b, `,"reset_after":`...))
	b = seconds(d.Delay).appendJSON(append(b, `,"delay":`...))
	if d.Name != "" {
		b = safe.Text(d.Name).AppendJSON(append(b, `,"rule":`...))
	}
	if !d.Allowed {
		b = append(b, `,"reason":"`...)
		b = append(b, d.Reason.String()...)
		b = append(b, '"')
	}
	return append(b, "}\n"...)
}
