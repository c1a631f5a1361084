package report

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/go-analyze/charts"

	"github.com/weir/weir/cmd/weir/internal/replay"
)

const (
	chartWidth, chartHeight = 1040, 260
	maxBars                 = 12
)

// The colours stay apart for readers who confuse red and green.
var offeredColour, admittedColour = charts.ColorFromHex("#e69f00"), charts.ColorFromHex("#0072b2")

var labelStyle = charts.NewFontStyleWithSize(10)

func draw(paint func(*charts.Painter) error) (template.HTML, error) {
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: chartWidth, Height: chartHeight})
	if err := paint(painter); err != nil {
		return "", err
	}
	svg, err := painter.Bytes()
	return template.HTML(svg), err
}

// roundNumbers yields 1, 2, 5, 10, 20 and so on, up to the first that is at least a value.
func roundNumbers(value float64) (numbers []float64) {
	for power := 1.0; ; power *= 10 {
		for _, step := range []float64{1, 2, 5} {
			if numbers = append(numbers, step*power); step*power >= value {
				return numbers
			}
		}
	}
}

// valueAxis has round marks, and room above the highest value for its label.
func valueAxis(values ...[]float64) []charts.ValueAxisOption {
	highest := 1.1 * max(slices.Max(slices.Concat(values...)), 1)
	step := slices.Max(roundNumbers(highest / 6))
	marks := math.Ceil(highest / step)
	return []charts.ValueAxisOption{{Min: new(0.0), Max: new(marks * step), LabelCount: int(marks) + 1, LabelFontStyle: labelStyle, ValueFormatter: compact}}
}

func drawTraffic(offered, admitted *replay.Traffic) (template.HTML, error) {
	layout := time.TimeOnly
	switch {
	case offered.Width >= 24*time.Hour:
		layout = time.DateOnly
	case offered.Width > 5*time.Minute:
		layout = "Jan 2 15:04"
	case offered.Width >= time.Minute:
		layout = "15:04"
	}
	chart := charts.NewLineChartOptionWithData([][]float64{offered.Intervals, admitted.Intervals})
	chart.XAxis.Labels = make([]string, len(offered.Intervals))
	for i := range offered.Intervals {
		chart.XAxis.Labels[i] = offered.Start.Add(time.Duration(i) * offered.Width).Format(layout)
	}
	chart.XAxis.LabelCount, chart.YAxis = min(len(offered.Intervals), 7), valueAxis(offered.Intervals, admitted.Intervals)
	chart.XAxis.LabelFontStyle, chart.Legend.FontStyle = labelStyle, labelStyle
	chart.Theme = charts.GetDefaultTheme().WithSeriesColors([]charts.Color{offeredColour, admittedColour})
	chart.Legend.SeriesNames, chart.Legend.Symbol = []string{"offered", "admitted"}, charts.SymbolSquare
	if chart.LineStrokeWidth, chart.FillArea, chart.FillOpacity = 1, new(true), 215; len(offered.Intervals) > 1 {
		chart.Symbol.Shape, chart.XAxis.BoundaryGap = charts.SymbolNone, new(false)
	}
	return draw(func(p *charts.Painter) error { return p.LineChart(chart) })
}

// drawSpread takes peaks in ascending order. Each bar has its count, as the few keys in the tail
// matter most and are too small to see.
func drawSpread(peaks []float64) (template.HTML, error) {
	bounds := roundNumbers(peaks[len(peaks)-1])
	bounds = bounds[max(len(bounds)-maxBars, 0):]
	counts, labels := make([]float64, len(bounds)), make([]string, len(bounds))
	for i, bound := range bounds {
		switch {
		case i == 0:
			labels[i] = "≤ " + compact(bound)
		case bound == 2:
			labels[i] = "2"
		default:
			labels[i] = compact(bounds[i-1]+1) + "–" + compact(bound)
		}
		for ; len(peaks) > 0 && peaks[0] <= bound; peaks = peaks[1:] {
			counts[i]++
		}
	}
	chart := charts.NewBarChartOptionWithData([][]float64{counts})
	chart.CategoryAxis.Labels, chart.CategoryAxis.LabelCount, chart.ValueAxis = labels, len(labels), valueAxis(counts)
	chart.CategoryAxis.LabelFontStyle = labelStyle
	chart.Theme = charts.GetDefaultTheme().WithSeriesColors([]charts.Color{offeredColour})
	chart.SeriesList[0].Label = charts.SeriesLabel{Show: new(true), ValueFormatter: func(v float64) string { return fmt.Sprintf("%.0f", v) }}
	return draw(func(p *charts.Painter) error { return p.BarChart(chart) })
}

// compact writes 2500 as 2.5k.
func compact(value float64) string {
	suffixes := []string{"", "k", "M", "G", "T", "P", "E"}
	for ; value >= 1000 && len(suffixes) > 1; suffixes = suffixes[1:] {
		value /= 1000
	}
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64) + suffixes[0]
}
