package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// The plot's size; the template's viewBox adds the margins for labels.
const plotWidth, plotHeight = 840, 150

// column is one hour: a bar, a second one stacked above it, and a level to draw as a line if it is not 0.
type column struct{ bar, above, line float64 }

// chart holds SVG path data, and labels at their x or y.
type chart struct {
	Bars, Above, Line string
	Days, Levels      []label
	// Peak gives the height of the tallest column, if the scale cuts it off.
	Peak *label
}

type label struct {
	At   float64
	Text string
}

func (w Week) draw(columnAt func(hour int64) column) chart {
	var c chart
	var columns []column
	usual, tallest, tallestAt, width := 0.0, 0.0, 0, plotWidth/w.To.Sub(w.From).Hours()
	for at := w.From; at.Before(w.To); at = at.Add(time.Hour) {
		if day := at.Format("Mon 2"); len(c.Days) == 0 || c.Days[len(c.Days)-1].Text != day {
			c.Days = append(c.Days, label{math.Round(float64(len(columns)) * width), day})
		}
		next := columnAt(at.Unix())
		if next.bar+next.above > tallest {
			tallest, tallestAt = next.bar+next.above, len(columns)
		}
		columns, usual = append(columns, next), max(usual, next.bar, next.line)
	}

	// One hour of a refused flood would flatten the rest of the week.
	top := roundTop(max(usual, tallest))
	if usual > 0 && tallest > 2*roundTop(usual) {
		top = roundTop(usual)
		c.Peak = &label{min(max(math.Round((float64(tallestAt)+0.5)*width), 40), plotWidth-40), "up to " + brief(tallest)}
	}
	y := func(value float64) float64 { return plotHeight * (1 - min(value/top, 1)) }
	for _, level := range []float64{0, top / 2, top} {
		c.Levels = append(c.Levels, label{y(level), brief(level)})
	}
	var bars, above, line strings.Builder
	for i, col := range columns {
		x := float64(i) * width
		box := func(path *strings.Builder, from, to float64) {
			if to > from {
				fmt.Fprintf(path, "M%.1f %.1fV%.1fh%.1fV%.1fz", x, y(from), min(y(to), y(from)-0.5), width-1, y(from))
			}
		}
		box(&bars, 0, col.bar)
		box(&above, col.bar, col.bar+col.above)
		if col.line > 0 && i > 0 && columns[i-1].line > 0 {
			fmt.Fprintf(&line, "V%.1fh%.2f", y(col.line), width)
		} else if col.line > 0 {
			fmt.Fprintf(&line, "M%.1f %.1fh%.2f", x, y(col.line), width)
		}
	}
	c.Bars, c.Above, c.Line = bars.String(), above.String(), line.String()
	return c
}

// brief writes a number in three digits, so that it fits beside a scale.
func brief(value float64) string {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	units := []string{"", "k", "M", "B"}
	for value >= 1000 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return strconv.FormatFloat(value, 'f', -1, 32) + units[0]
}

// roundTop returns the least round number that a scale can end at and still hold a value.
func roundTop(value float64) float64 {
	if value <= 0 {
		return 2
	}
	unit := math.Pow(10, math.Floor(math.Log10(value)))
	if value < 2*unit {
		unit /= 10
	}
	return 2 * unit * math.Ceil(value/unit/2)
}
