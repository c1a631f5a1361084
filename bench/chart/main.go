// Chart draws two cells of the benchmark's first table. It reads the benchmark's output, and writes SVG.
package main

import (
	"bufio"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-analyze/charts"
)

var (
	cells = []string{"admitting, 1k Zipf, 1g", "admitting, 1M uniform, 1g"}
	// bars has each column that is drawn, and its label.
	bars = [][2]string{
		{"Batch", "weir AllowBatch"}, {"Allow", "weir Allow"}, {"sethvargo", "sethvargo/go-limiter"}, {"httprate", "httprate's counter"},
		{"rate+xsync", "x/time/rate, xsync.Map"}, {"rate+mutex", "x/time/rate, mutex"}, {"throttled", "throttled"}, {"ulule", "ulule/limiter"},
	}
)

func main() {
	if err := draw(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "chart:", err)
		os.Exit(1)
	}
}

// read returns the nanoseconds of each bar, for each cell.
func read(output io.Reader) ([][]float64, error) {
	nanos := make([][]float64, len(cells))
	var columns []string
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		row := strings.Split(strings.Trim(lines.Text(), "| "), "|")
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		if row[0] == "cell" {
			columns = row
		}
		cell := slices.Index(cells, row[0])
		if cell < 0 || nanos[cell] != nil {
			continue
		}
		for _, bar := range bars {
			column := slices.Index(columns, bar[0])
			if column < 0 || column >= len(row) {
				return nil, fmt.Errorf("%q has no column %q: run the benchmark without -only", row[0], bar[0])
			}
			value, err := strconv.ParseFloat(row[column], 64)
			if err != nil {
				return nil, fmt.Errorf("%q, %s: %w", row[0], bar[0], err)
			}
			nanos[cell] = append(nanos[cell], value)
		}
	}
	if missing := slices.IndexFunc(nanos, func(values []float64) bool { return values == nil }); missing >= 0 && lines.Err() == nil {
		return nil, fmt.Errorf("the input has no row %q", cells[missing])
	}
	return nanos, lines.Err()
}

func draw(output io.Reader, svg io.Writer) error {
	nanos, err := read(output)
	if err != nil {
		return err
	}
	var labels []string
	for _, bar := range slices.Backward(bars) { // the first is drawn lowest
		labels = append(labels, bar[1]+strings.Repeat(" ", len(bar[1])/3)) // room for a wider font than the one measured
	}
	for _, values := range nanos {
		slices.Reverse(values)
	}
	const marks, round = 4, 50
	step := round * math.Ceil(1.08*slices.Max(slices.Concat(nanos...))/marks/round)
	whole := func(value float64) string { return strconv.FormatFloat(value, 'f', 0, 64) }

	chart := charts.NewBarChartOptionWithData(nanos)
	chart.Horizontal, chart.CategoryAxis.Labels, chart.Title.Text = true, labels, "Nanoseconds a call, on one goroutine"
	chart.ValueAxis = []charts.ValueAxisOption{{Min: new(0.0), Max: new(marks * step), LabelCount: marks + 1, ValueFormatter: whole}}
	chart.Legend.SeriesNames, chart.Legend.Symbol, chart.Legend.Offset = []string{"1,000 keys", "1M keys"}, charts.SymbolSquare, charts.OffsetRight
	chart.Theme = charts.GetDefaultTheme().WithSeriesColors([]charts.Color{charts.ColorFromHex("#e69f00"), charts.ColorFromHex("#0072b2")})
	for i := range chart.SeriesList {
		chart.SeriesList[i].Label = charts.SeriesLabel{Show: new(true), ValueFormatter: whole}
	}
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: 860, Height: 480})
	if err := painter.BarChart(chart); err != nil {
		return err
	}
	drawn, err := painter.Bytes()
	if err == nil {
		_, err = svg.Write(drawn)
	}
	return err
}
