package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/cmd/weir/internal/replay"
	"github.com/weir/weir/engine"
)

const maxWindows = 3

//go:embed page.html
var pageText string

// A figure's drawing has only text that weir wrote.
type figure struct {
	Title, Caption string
	Drawing        template.HTML
}

type page struct {
	Files           string
	Tables          []table
	Warnings        []string
	Traffic, Spread []figure
}

// WriteHTML writes a page that needs no script, and no other file.
func (s *Summary) WriteHTML(w io.Writer) (err error) {
	p := page{Files: strings.Join(s.Files, ", "), Tables: s.tables(), Warnings: Warnings(s.Log)}
	if len(s.Log.Requests) > 0 {
		if p.Traffic, p.Spread, err = s.figures(); err != nil {
			return fmt.Errorf("drawing a chart: %w", err)
		}
	}
	return template.Must(template.New("page").Parse(pageText)).Execute(w, p)
}

func (s *Summary) figures() (traffic, spread []figure, err error) {
	unit := "requests"
	if s.Log.Weighted {
		unit = "cost"
	}
	for _, r := range s.Results {
		f := figure{Title: nameOf(r), Caption: fmt.Sprintf("Total %s in each %s, by UTC. A delayed request counts as admitted when it goes.", unit, spell(s.Offered.Width))}
		if f.Drawing, err = drawTraffic(s.Offered, r.Admitted); err != nil {
			return nil, nil, err
		}
		traffic = append(traffic, f)
	}
	for _, window := range s.windows() {
		peaks := replay.Peaks(s.Log, window)
		at := func(share float64) float64 { return peaks[int(math.Ceil(share*float64(len(peaks))))-1] }
		f := figure{Title: "In any " + spell(window), Caption: fmt.Sprintf(
			"Keys, by their highest %s. Half peak at %.0f or less, 90%% at %.0f, 99%% at %.0f and 99.9%% at %.0f. The highest is %.0f.",
			strings.Replace(unit, "requests", "count of requests", 1), at(.5), at(.9), at(.99), at(.999), at(1))}
		if f.Drawing, err = drawSpread(peaks); err != nil {
			return nil, nil, err
		}
		spread = append(spread, f)
	}
	return traffic, spread, nil
}

// windows are a second, which shows bursts, and the periods of the first few limits.
func (s *Summary) windows() []time.Duration {
	windows := []time.Duration{time.Second}
	for _, r := range s.Results {
		for _, limit := range r.Limits {
			if period := cmp.Or(limit.Period(), time.Second); len(windows) < maxWindows && !slices.Contains(windows, period) {
				windows = append(windows, period)
			}
		}
	}
	slices.Sort(windows)
	return windows
}

// spell writes a period as a limit does, but with a name for one that stands alone.
func spell(period time.Duration) string {
	text := strings.TrimPrefix(engine.TokenBucket(1, period).String(), "1/")
	return cmp.Or(map[string]string{"s": "second", "m": "minute", "h": "hour", "d": "day"}[text], text)
}
