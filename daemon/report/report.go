// Package report draws a week of the flood guard's work as one HTML page that needs nothing else.
package report

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"maps"
	"slices"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/daemon/threshold"
)

const (
	chartedRoutes = 8
	listedRoutes  = 50
	listedClients = 20
)

// Week is what a report is drawn from.
type Week struct {
	From, To, Made time.Time
	Rules          *threshold.Rules
	Cells          map[stats.Cell]stats.Counts
	// Refusals has the most refused first.
	Refusals []stats.RefusalCount
}

type view struct {
	Week
	LastDay              time.Time
	Total                stats.Counts
	Traffic, Conversions chart
	Periods              []string
	Routes               []*routeView
	MoreRoutes           int
	Limited, Shadowed    []stats.RefusalCount
}

type routeView struct {
	Name   string
	Counts stats.Counts
	// Limits has, for each of the view's periods, the range of one client's limit.
	Limits []string
	Chart  *chart
}

//go:embed report.html
var layout string

var page = template.Must(template.New("report").Funcs(template.FuncMap{
	"number": func(n int64) string { return message.NewPrinter(language.English).Sprint(n) },
	"of":     func(counts stats.Counts, metric string) int64 { return counts[stats.Metric(metric)] },
	"lasting": func(millis int64) string {
		return (time.Duration(millis) * time.Millisecond).Round(time.Second).String()
	},
	"percent": func(part, whole int64) string {
		return message.NewPrinter(language.English).Sprintf("%.2f%%", 100*float64(part)/float64(max(whole, 1)))
	},
	"sum": func(a, b int64) int64 { return a + b },
}).Parse(layout))

// Write draws the page.
func Write(w io.Writer, week Week) error {
	week.Made = week.Made.In(week.From.Location())
	v := view{Week: week, LastDay: week.To.Add(-time.Hour), Total: stats.Counts{}}
	routes, hours := map[string]*routeView{}, map[int64]stats.Counts{}
	for cell, counts := range week.Cells {
		if hours[cell.Hour] == nil {
			hours[cell.Hour] = stats.Counts{}
		}
		hours[cell.Hour].Add(counts)
		if cell.Route != "" {
			routes[cell.Route] = cmp.Or(routes[cell.Route], &routeView{Name: cell.Route, Counts: stats.Counts{}})
			routes[cell.Route].Counts.Add(counts)
		}
		v.Total.Add(counts)
	}
	v.Total[stats.OverloadMillis], v.Total[stats.DefenceMillis] = week.longest(stats.OverloadMillis), week.longest(stats.DefenceMillis)

	v.Traffic = week.draw(func(hour int64) column {
		return column{bar: float64(hours[hour][stats.Admitted]), above: float64(hours[hour].Refused())}
	})
	v.Conversions = week.draw(func(hour int64) column { return column{bar: float64(hours[hour][stats.Conversions])} })
	v.Routes = slices.SortedFunc(maps.Values(routes), func(a, b *routeView) int {
		return cmp.Or(cmp.Compare(b.Counts[stats.Admitted]+b.Counts.Refused(), a.Counts[stats.Admitted]+a.Counts.Refused()), cmp.Compare(a.Name, b.Name))
	})
	v.MoreRoutes = max(len(v.Routes)-listedRoutes, 0)
	v.Routes = v.Routes[:len(v.Routes)-v.MoreRoutes]
	v.describeRoutes()
	for _, refusal := range week.Refusals {
		if refusal.Shadow && len(v.Shadowed) < listedClients {
			v.Shadowed = append(v.Shadowed, refusal)
		} else if !refusal.Shadow && len(v.Limited) < listedClients {
			v.Limited = append(v.Limited, refusal)
		}
	}
	return page.Execute(w, v)
}

// longest sums, over the hours, the most that any one route or the site has of a metric. Adding them all
// would count one bad minute once for each route that it touched.
func (w Week) longest(metric stats.Metric) (sum int64) {
	hours := map[int64]int64{}
	for cell, counts := range w.Cells {
		hours[cell.Hour] = max(hours[cell.Hour], counts[metric])
	}
	for _, most := range hours {
		sum += most
	}
	return sum
}

func (v *view) describeRoutes() {
	hoursOf := map[string][]int64{}
	for at := v.From; at.Before(v.To); at = at.Add(time.Hour) {
		// An hour's limit is the one that it ended with.
		period, _, _ := v.Rules.Policy.PeriodAt(at.Add(time.Hour - time.Second))
		if hoursOf[period] == nil {
			v.Periods = append(v.Periods, period)
		}
		hoursOf[period] = append(hoursOf[period], at.Unix())
	}
	for i, route := range v.Routes {
		at := func(hour int64) stats.Counts { return v.Cells[stats.Cell{Hour: hour, Route: route.Name}] }
		for _, period := range v.Periods {
			var limits []int64
			for _, hour := range hoursOf[period] {
				if limit := at(hour)[stats.ClientLimit]; limit > 0 {
					limits = append(limits, limit)
				}
			}
			route.Limits = append(route.Limits, formatRange(limits))
		}
		if i < chartedRoutes {
			route.Chart = new(v.draw(func(hour int64) column {
				counts := at(hour)
				return column{float64(counts[stats.Admitted]) / 3600, float64(counts.Refused()) / 3600, float64(counts[stats.TotalLimit]) / 1e6}
			}))
		}
	}
}

func formatRange(millionths []int64) string {
	if len(millionths) == 0 {
		return "–"
	}
	low, high := threshold.FormatRate(float64(slices.Min(millionths))/1e6), threshold.FormatRate(float64(slices.Max(millionths))/1e6)
	if low == high {
		return low
	}
	return low + " to " + high
}
