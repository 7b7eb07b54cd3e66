package threshold

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tideweir/tideweir/daemon/baseline"
	"github.com/tideweir/tideweir/daemon/calendar"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/posture"
)

// Why explains the threshold of a route in words and numbers.
func (t Threshold) Why(route *policy.Route) string {
	if route.Exempt {
		return "exempt: no limit applies"
	}
	parts := []string{t.whyClient(route)}
	if t.Total != nil {
		parts = append(parts, fmt.Sprintf("all clients together usually send %s, and up to %s is normal",
			FormatRate(t.Total.Baseline), FormatRate(t.Total.Limit)))
	}
	if t.totalPromo.promo != "" {
		parts = append(parts, fmt.Sprintf("promo %s expects %s times the usual total", t.totalPromo.promo, number(t.totalPromo.multiplier)))
	}
	if t.Posture != posture.Normal {
		parts = append(parts, fmt.Sprintf("in %s: %s", t.Posture, t.stance.Why))
	}
	if t.NewcomerRate > 0 {
		parts = append(parts, fmt.Sprintf("clients with no history share %s", FormatRate(t.NewcomerRate)))
	}
	return strings.Join(parts, "; ")
}

func (t Threshold) whyClient(route *policy.Route) string {
	if route.Limit.Fixed {
		return fmt.Sprintf("fixed at %s with a burst of %d", route.Limit.Rate, route.Limit.Burst)
	}
	var why strings.Builder
	if e := t.Client; e != nil {
		fmt.Fprintf(&why, "a busy client's %s (%s) + headroom %s × %s (period %s)",
			FormatRate(e.Baseline), t.basis(e), FormatRate(e.Headroom), number(t.periodFactor), t.Period)
		if t.heldBy != "" {
			why.WriteString(", held at the " + t.heldBy + " for learning")
		}
	} else {
		fmt.Fprintf(&why, "%s per client × %s (period %s)", route.Limit.Rate, number(t.periodFactor), t.Period)
	}
	if t.clientPromo.promo != "" {
		fmt.Fprintf(&why, " × %s (promo %s)", number(t.clientPromo.multiplier), t.clientPromo.promo)
	}
	if t.postureFactor > 1 {
		fmt.Fprintf(&why, " × %s (a rush)", number(t.postureFactor))
	} else if t.postureFactor < 1 {
		fmt.Fprintf(&why, " × %s (defence)", number(t.postureFactor))
	}
	if t.clampedTo != "" {
		why.WriteString(", " + t.clampedTo)
	}
	fmt.Fprintf(&why, " = %s with a burst of %d", FormatRate(t.ClientRate), int(t.ClientBurst+1e-9))
	return why.String()
}

func (t Threshold) basis(e *baseline.Estimate) string {
	basis := fmt.Sprintf("learned from %d half-hours of %s", e.Samples, e.Basis)
	if e.Samples == 1 {
		basis = fmt.Sprint("learned from one half-hour of ", e.Basis)
	}
	if t.day.Kind == calendar.Holiday || t.day.Kind == calendar.MakeUpWorkday {
		basis += fmt.Sprintf(", taking this %s as a %s", t.day.Kind, t.day.Like)
	}
	if e.Capped {
		basis += ", its rise capped"
	}
	return basis
}

// FormatRate writes a rate per second in the unit that reads best.
func FormatRate(perSecond float64) string {
	switch {
	case perSecond >= 1:
		return number(perSecond) + "/s"
	case perSecond*60 >= 1:
		return number(perSecond*60) + "/m"
	}
	return number(perSecond*3600) + "/h"
}

func number(value float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(value, 'f', 2, 64), "0"), ".")
}
