package promo

import (
	"cmp"
	"slices"
	"time"
)

// Run is one occurrence of a promo, without its lead-in and cool-down.
type Run struct {
	ID         string    `json:"id" doc:"The promo's"`
	Start      time.Time `json:"start"`
	End        time.Time `json:"end"`
	Multiplier float64   `json:"multiplier"`
	Routes     []string  `json:"routes,omitempty"`
	Recurring  bool      `json:"recurring"`
	LeadIn     string    `json:"lead_in,omitempty"`
	CoolDown   string    `json:"cool_down,omitempty"`
}

// Calendar returns the runs that touch the time from one moment to another, by start. It stops at a number
// of them, and then reports that it is not whole.
func Calendar(promos []Promo, from, to time.Time, location *time.Location, most int) (runs []Run, whole bool) {
	whole = true
	for _, p := range promos {
		for start, end := range p.Runs(from, to, location) {
			if whole = len(runs) < most; !whole {
				break
			}
			runs = append(runs, Run{
				ID: p.ID, Start: start.Add(length(p.LeadIn)), End: end.Add(-length(p.CoolDown)),
				Multiplier: p.Multiplier, Routes: p.Routes, Recurring: p.Cron != "", LeadIn: p.LeadIn, CoolDown: p.CoolDown,
			})
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID)) })
	return runs, whole
}
