package event

// Outcome is what the flood guard did with a request, and why. The numbers are those of lua/tideweir/outcome.lua.
type Outcome uint8

const (
	Allowed Outcome = iota
	AllowListed
	Proxied
	Exempt
	Throttled
	Banned
	WouldThrottle
	WouldBan
	// Shed is a client with no history, turned away in defence.
	Shed
	WouldShed
	// Challenged is a browser that got the challenge page instead of being shed.
	Challenged
	WouldChallenge
	// Solved is a right answer to a challenge. The edge replies itself, so it is neither refused nor passed.
	Solved
	// Paced is a verified crawler over its limit.
	Paced
	WouldPace
	Observed
	// Delayed waited for its token, and then passed.
	Delayed
	Degraded
	WouldDegrade
	// Suspected is on the challenge rung and has no pass. It got the page, or 429 if it could not solve one.
	Suspected
	WouldSuspect
	// Captcha is the same on the captcha rung.
	Captcha
	WouldCaptcha
	CaptchaSolved
	// BannedAutomatically can be lifted by a captcha, and BannedLong cannot. Banned is an admin's ban.
	BannedAutomatically
	BannedLong
)

type nature uint8

const (
	passed nature = 1 << iota
	refusal
	shadow
	shedding
	gated

	wouldRefuse = passed | refusal | shadow
)

var outcomes = [256]struct {
	action string
	nature nature
}{
	Allowed: {"allow", passed}, AllowListed: {"allow", passed}, Proxied: {"allow", passed}, Exempt: {"allow", passed},
	Throttled: {"throttle", refusal}, WouldThrottle: {"throttle", wouldRefuse},
	Banned: {"ban", refusal}, WouldBan: {"ban", wouldRefuse},
	BannedAutomatically: {"ban", refusal}, BannedLong: {"ban", refusal},
	Shed: {"throttle", refusal | shedding}, WouldShed: {"throttle", wouldRefuse | shedding},
	Challenged: {"challenge", refusal | shedding}, WouldChallenge: {"challenge", wouldRefuse | shedding},
	Paced: {"throttle", refusal}, WouldPace: {"throttle", wouldRefuse},
	Observed: {"observe", passed}, Delayed: {"delay", passed},
	Degraded: {"degrade", passed}, WouldDegrade: {"degrade", passed | shadow},
	Suspected: {"challenge", refusal | gated}, WouldSuspect: {"challenge", wouldRefuse | gated},
	Captcha: {"captcha", refusal | gated}, WouldCaptcha: {"captcha", wouldRefuse | gated},
	Solved: {action: "solved"}, CaptchaSolved: {action: "solved"},
}

// Action returns the rung of the outcome; or else delay, or solved.
func (o Outcome) Action() string { return outcomes[o].action }

// Refusal reports whether the request was refused, or would have been but for shadow mode.
func (o Outcome) Refusal() bool { return outcomes[o].nature&refusal != 0 }

// OnLadder reports whether the request met any rung above allow.
func (o Outcome) OnLadder() bool {
	return o.Refusal() || o == Observed || o == Degraded || o == WouldDegrade
}

// Shadow reports whether shadow mode let the request through as it was.
func (o Outcome) Shadow() bool { return outcomes[o].nature&shadow != 0 }

// Passed reports whether the request went on to the backend.
func (o Outcome) Passed() bool { return outcomes[o].nature&passed != 0 }

// Shedding reports whether the refusal was for want of a history, not for anything that the client did.
func (o Outcome) Shedding() bool { return outcomes[o].nature&shedding != 0 }

// Gated reports whether the client's rung asked for a pass that it did not have.
func (o Outcome) Gated() bool { return outcomes[o].nature&gated != 0 }

// Answer reports whether the request was a right answer to a challenge or a captcha.
func (o Outcome) Answer() bool { return o == Solved || o == CaptchaSolved }
