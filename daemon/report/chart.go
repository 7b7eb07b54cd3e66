package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// The plot's size; the template's viewBox adds the margins for labels.
const plotWidth, plotHeight = 840, 150

// column is one hour: a bar, a second one stacked above it, and a level to draw as a line if it is not 0.
type column struct{ bar, above, line float64 }

// chart holds SVG path data, and labels at their x or y.
type chart struct {
	Bars, Above, Line string
	Days, Levels      []label
}

type label struct {
	At   float64
	Text string
}

func (w Week) draw(columnAt func(hour int64) column) chart {
	var c chart
	var columns []column
	highest, width := 0.0, plotWidth/w.To.Sub(w.From).Hours()
	for at := w.From; at.Before(w.To); at = at.Add(time.Hour) {
		if day := at.Format("Mon 2"); len(c.Days) == 0 || c.Days[len(c.Days)-1].Text != day {
			c.Days = append(c.Days, label{math.Round(float64(len(columns)) * width), day})
		}
		next := columnAt(at.Unix())
		columns, highest = append(columns, next), max(highest, next.bar+next.above, next.line)
	}

	top := roundTop(highest)
	y := func(value float64) float64 { return plotHeight * (1 - value/top) }
	for _, level := range []float64{0, top / 2, top} {
		c.Levels = append(c.Levels, label{y(level), message.NewPrinter(language.English).Sprintf("%.*f", max(0, int(1-math.Log10(top/2))), level)})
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

// roundTop returns the least round number that a scale can end at and still hold a value.
func roundTop(value float64) float64 {
	if value <= 0 {
		return 2
	}
	unit := math.Pow(10, math.Floor(math.Log10(value)))
	return 2 * unit * math.Ceil(value/unit/2)
}
