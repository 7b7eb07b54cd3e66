package policy

import (
	"cmp"
	"time"
)

// AutoBan says when a client is banned by the daemon, and for how long.
type AutoBan struct {
	Enabled     *bool    `json:"enabled,omitzero"`
	Factor      Factor   `json:"factor,omitzero"`
	Sustain     Duration `json:"sustain,omitzero"`
	Duration    Duration `json:"duration,omitzero"`
	MaxDuration Duration `json:"max_duration,omitzero"`
	// Close ends the connection of a client under a long ban, with no reply.
	Close bool `json:"close,omitzero"`

	hasty bool
}

// AutoBanRules returns the automatic ban rules with their defaults filled in.
func (p *Policy) AutoBanRules() AutoBan {
	rules := p.AutoBan
	rules.Enabled = cmp.Or(rules.Enabled, new(true))
	rules.Factor = cmp.Or(rules.Factor, 3)
	rules.hasty = rules.Sustain == 0
	rules.Sustain = cmp.Or(rules.Sustain, Duration(5*time.Second))
	rules.Duration = cmp.Or(rules.Duration, Duration(5*time.Minute))
	rules.MaxDuration = cmp.Or(rules.MaxDuration, max(rules.Duration, Duration(24*time.Hour)))
	return rules
}

// Hasty reports whether a fast flooder is banned before Sustain, which it is unless the policy sets one.
func (a AutoBan) Hasty() bool { return a.hasty }

func (r *reader) checkAutoBan(p *Policy) {
	rules := p.AutoBanRules()
	if rules.Factor <= 1 {
		r.fail("auto_ban.factor", "must be above 1, or a client that only touches its limit is banned")
	}
	if rules.MaxDuration < rules.Duration {
		r.fail("auto_ban.max_duration", "is shorter than the first ban, %s", rules.Duration)
	}
}
