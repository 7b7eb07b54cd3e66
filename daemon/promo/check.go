package promo

import (
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/policy"
)

const (
	maxMultiplier = 100
	maxLength     = 366 * 24 * time.Hour
	maxRamp       = 24 * time.Hour
	// Each run adds steps to every route's schedule.
	minRecurrence = 30 * time.Minute
	runsChecked   = 100
)

// Check reports what is wrong with a promo under a policy.
func (p Promo) Check(rules *policy.Policy, now time.Time) error {
	switch {
	case p.Multiplier < 1 || p.Multiplier > maxMultiplier:
		return fault.Invalid("multiplier", "must be from 1 to %d", maxMultiplier)
	case p.ClientMultiplier != 0 && (p.ClientMultiplier < 1 || p.ClientMultiplier > maxMultiplier):
		return fault.Invalid("client_multiplier", "must be from 1 to %d", maxMultiplier)
	case !p.End.IsZero() && !p.End.After(p.Start):
		return fault.Invalid("end", "must be after the start")
	case !p.End.IsZero() && p.End.Before(now.Add(-maxLength)):
		return fault.Invalid("end", "is more than a year ago")
	}
	for field, text := range map[string]string{"lead_in": p.LeadIn, "cool_down": p.CoolDown} {
		if ramp := length(text); text != "" && (ramp == 0 || ramp > maxRamp) {
			return fault.Invalid(field, "must be a duration from 1s to 24h, such as 10m")
		}
	}
	routes := rules.AllRoutes()
	for _, name := range p.Routes {
		if !slices.ContainsFunc(routes, func(route policy.Route) bool { return route.Name == name }) {
			return fault.Invalid("routes", "the policy has no route named %q", name)
		}
	}
	if p.Cron != "" {
		return p.checkRecurring(now.In(rules.Location()))
	}
	switch {
	case p.Start.IsZero():
		return fault.Invalid("start", "is required unless the promo has a cron")
	case p.End.IsZero():
		return fault.Invalid("end", "is required unless the promo has a cron")
	case p.Duration != "":
		return fault.Invalid("duration", "goes with cron; a single promo runs from start to end")
	case p.End.Sub(p.Start) > maxLength:
		return fault.Invalid("end", "a promo may last a year at most")
	}
	return nil
}

func (p Promo) checkRecurring(now time.Time) error {
	// "@every" counts from whenever it is asked, so its runs would have no fixed times.
	if strings.Contains(p.Cron, "@every") || strings.Contains(p.Cron, "TZ=") {
		return fault.Invalid("cron", "must be five fields, read in the policy's time zone")
	}
	schedule, err := cron.ParseStandard(p.Cron)
	if err != nil {
		return fault.Invalid("cron", "%v", err)
	}
	duration, err := policy.ParseDuration(p.Duration)
	if err != nil {
		return fault.Invalid("duration", "is required with cron: %v", err)
	}
	run := schedule.Next(now)
	if run.IsZero() {
		return fault.Invalid("cron", "never fires")
	}
	for range runsChecked {
		next := schedule.Next(run)
		if next.IsZero() {
			break
		}
		if gap := next.Sub(run); gap < minRecurrence {
			return fault.Invalid("cron", "fires more often than every 30 minutes")
		} else if gap+time.Hour < duration { // a clock change takes an hour off one gap
			return fault.Invalid("duration", "is longer than the time between runs, %s", policy.Duration(gap))
		}
		run = next
	}
	return nil
}
