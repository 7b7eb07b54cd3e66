package quota

import (
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/usage"
)

const (
	// History is how far back a key's usual hour is taken from.
	History = 7 * 24 * time.Hour
	// JudgedAge is the age up to which an hour is still judged: its length, and a little for the job to run.
	JudgedAge = time.Hour + 2*time.Minute
	// minActiveHours is the history without which nothing is called unusual.
	minActiveHours = 24
	reducedFactor  = 1.5
)

// Detect returns an anomaly when the current hour, or the one that just ended, stands out among a key's
// ledger rows. The median is over the hours in which the key was used, or a key that rests at night
// would have a median of zero.
func Detect(k *key.Key, rows []usage.Row, rules policy.Anomaly, now time.Time) *key.Anomaly {
	if rules.Action == policy.Ignore || k.Anomaly.Is(key.Pending, now) || k.Anomaly.Is(key.Cleared, now) {
		return nil
	}
	byHour := map[int64]int64{}
	for _, row := range rows {
		byHour[row.Hour.Unix()] += row.InputTokens + row.OutputTokens
	}
	var latest, latestHour int64
	var earlier []int64
	for hour, tokens := range byHour {
		switch {
		case now.Sub(time.Unix(hour, 0)) >= JudgedAge:
			if tokens > 0 {
				earlier = append(earlier, tokens)
			}
		case k.Anomaly != nil && hour <= k.Anomaly.Hour.Unix(): // an hour raises one anomaly at most
		case tokens > latest:
			latest, latestHour = tokens, hour
		}
	}
	if len(earlier) < minActiveHours {
		return nil
	}
	slices.Sort(earlier)
	median := earlier[len(earlier)/2]
	if k.Anomaly.Is(key.Confirmed, now) {
		// The hour went on after it was noticed, and the whole of it is the level that was accepted.
		median = max(median, k.Anomaly.Tokens, byHour[k.Anomaly.Hour.Unix()])
	}
	if latest <= int64(rules.Floor) || float64(latest) <= float64(rules.Factor)*float64(median) {
		return nil
	}
	found := &key.Anomaly{
		State: key.Pending, Raised: now, Until: now.Add(time.Duration(rules.Hold)),
		Hour: time.Unix(latestHour, 0).UTC(), Tokens: latest, Median: median,
	}
	if rules.Action == policy.Reduce {
		found.Reduced = max(int64(reducedFactor*float64(median)), int64(float64(rules.Floor)/float64(rules.Factor)), 1)
	}
	return found
}

// DaysNearLimit counts the days on which at least one call in twenty found a quota over 80% used.
func DaysNearLimit(rows []usage.Row, location *time.Location) int {
	days := 0
	for _, day := range usage.Summarise(rows, []usage.Dimension{usage.ByDay}, location) {
		if day.NearLimit > 0 && day.NearLimit*20 >= day.Requests {
			days++
		}
	}
	return days
}
