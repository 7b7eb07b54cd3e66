package risk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/profile"
)

// evidence says how far each signal holds, from 0 to 1.
type evidence = policy.Signals[float32]

// facts is all that a score is worked out from.
type facts struct {
	*profile.Profile
	setting *Setting
	// allowance is how many clients' limits the subject has.
	allowance float32
	// rate is its routeRate.
	rate float32
	// single says that it is one browser, since it has a cookie.
	single, informed bool
	// usual and usualSensitive are its own requests a minute at this hour, or 0.
	usual, usualSensitive float32
	sensitive             float32
	// defiant is for how many seconds it has kept on under degraded service.
	defiant float32
	// hits counts its requests with the signature of a botnet of which it is a member.
	hits float32
}

// ramp rises from 0 to 1 as value goes from low to high.
func ramp(value, low, high float32) float32 { return min(max((value-low)/(high-low), 0), 1) }

// routeRate returns the dynamic requests a second that it keeps up on the setting's route.
func (f *facts) routeRate() float32 {
	if f.Route.Value != f.setting.ID || f.Count(profile.Dynamic) < 4 {
		return 0
	}
	if f.setting.Limit.ClientRate >= 1 {
		return f.Sustained() * f.Route.Share
	}
	// A slow limit is mostly its burst, so only refusals show that it has been passed.
	return f.Count(profile.Dynamic) / 60 * f.Route.Share * ramp(f.Count(profile.OverLimit), 2, 6)
}

// over returns that rate as a multiple of its limit.
func (f *facts) over() float32 { return f.rate / (float32(f.setting.Limit.ClientRate) * f.allowance) }

// tireless says how far it goes on beyond what a person does: without a pause, or in one great burst.
func (f *facts) tireless() float32 {
	lately, busy := f.Recent(12)
	burst, _ := f.Recent(3)
	_, busyLonger := f.Recent(16)
	// A page may make many calls of its own.
	calls := 1 + 2*(1-max(f.Share(profile.Pages), f.Share(profile.Unreferred)))
	return max(
		ramp(busy, 4, 7)*ramp(lately/calls, 7, 14), ramp(burst/calls/calls, 10, 22),
		ramp(busyLonger, 6, 10)*ramp(f.Count(profile.Dynamic)/calls/calls, 15, 30),
	)
}

// hurried is tireless for a program, which may use a good part of its limit.
func (f *facts) hurried() float32 {
	limit := float32(f.setting.Limit.ClientRate)
	if f.setting.Ordinary > 0 {
		limit = min(limit, float32(f.setting.Ordinary))
	}
	burst, _ := f.Recent(3)
	steady, sudden := max(2, limit/2), max(50, 3*limit)
	if f.Share(profile.Intruding) > 0.5 {
		steady, sudden = max(2, limit/10), max(15, limit)
	}
	return max(ramp(f.Sustained(), steady, 1.5*steady), ramp(burst, sudden, 2*sudden))
}

func (f *facts) weigh() (e evidence) {
	e.Botnet, e.Defiance = min(f.hits, 1), ramp(f.defiant, 10, 60)
	// People who have forgotten a password get two tries more.
	tries := float32(1.9)
	if f.Proven {
		tries += 2
	}
	e.FailedLogins = ramp(f.FailedLogins, tries, tries+4) * ramp(f.FailedLogins/max(f.Logins, 1), 0.5, 0.8)
	if f.Count(profile.Dynamic) < 4 && f.hits == 0 {
		return e
	}
	e.Rate = ramp(f.over(), 0.9, 1.5)
	if ordinary := float32(f.setting.Ordinary) * f.allowance; ordinary > 0 && f.rate*60 > 2*f.usual {
		e.Rate = max(e.Rate, ramp(f.rate/max(ordinary, 1), 1, 2))
	}
	if f.usualSensitive > 0 {
		unusual := max(10, 2.7*f.usualSensitive)
		e.Habit = ramp(f.sensitive, 0.8*unusual, unusual)
	}
	browser := f.Share(profile.Browser) >= 0.5
	var effort, repetition float32
	if f.informed {
		if effort = f.effort(browser); effort > 0 {
			repetition = f.repetition(browser)
		}
	}
	// A pulse is over before it shows as a lasting rate.
	if burst, _ := f.Recent(3); repetition > 0 {
		e.Rate = max(e.Rate, repetition*ramp(burst, 60, 120)*ramp(f.Count(profile.OverLimit), 30, 60))
	}
	e.Errors = f.probing(browser, effort*e.Rate)
	if browser {
		f.weighBrowser(&e, effort, repetition)
	} else {
		// A program that spreads its requests and gets what it asks for is a client or a download.
		effort *= max(repetition, e.Errors, e.FailedLogins)
		e.Headers = effort * ramp(f.Share(profile.Intruding), 0.5, 0.9)
	}

	// The rest is true of many honest clients, and counts only against one that is in doubt already.
	doubt := min(2*(e.Rate+e.Pace+e.Assets+e.Headers+e.Errors+e.FailedLogins+e.Habit+e.Defiance+e.Botnet), 1)
	e.Challenges = doubt * max(ramp(f.Count(profile.Unanswered), 20, 60), ramp(f.hits, 10, 40))
	e.Sensitive = doubt * ramp(f.Share(profile.Sensitive), 0.2, 0.4) * ramp(f.Count(profile.Sensitive), 5, 10)
	if doubt *= effort; doubt > 0 {
		f.weighManner(&e, doubt, repetition)
	}
	return e
}

func (f *facts) effort(browser bool) float32 {
	if browser {
		return f.tireless()
	}
	return f.hurried()
}

// repetition takes new queries to one page for the same request, but not new queries to an API.
func (f *facts) repetition(browser bool) float32 {
	if browser || f.Share(profile.Intruding) >= 0.5 {
		return ramp(1-f.Trail.PathEntropy(), 0.4, 0.8)
	}
	return ramp(1-f.Trail.URLEntropy(), 0.4, 0.8)
}

// probing weighs 403s and 404s. Asking for one missing thing over and over counts only as far as it is hammering.
func (f *facts) probing(browser bool, hammering float32) float32 {
	errors, few := f.Count(profile.Errors), float32(5)
	if browser && !f.Proven {
		few = 3 // a crawler or a page may run into dead links, but a person stops following them
	}
	if errors <= few {
		return 0
	}
	return ramp(errors, few, 2*few) * ramp(errors/max(f.Count(profile.Served), 1), 0.4, 0.7) * max(ramp(f.Trail.URLEntropy(), 0.5, 0.8), hammering)
}

func (f *facts) weighBrowser(e *evidence, effort, repetition float32) {
	unreferred := ramp(f.Share(profile.Unreferred), 0.6, 0.9)
	bare := ramp(f.Share(profile.Bare), 0.3, 0.6) * (1 - ramp(f.Count(profile.Assets)/f.Count(profile.Dynamic), 0.03, 0.15))
	if f.Proven {
		// An application that has loaded makes its calls with no more assets.
		bare *= max(ramp(f.Share(profile.Pages), 0.4, 0.8), unreferred)
	}
	e.Assets = effort * bare
	// Many people behind one address are tireless too, but they go to different pages, and follow links.
	alone := max(bare, unreferred, ramp(f.Share(profile.Pages), 0.4, 0.8)*repetition)
	if f.single {
		alone = max(alone, ramp(f.Share(profile.Pages), 0.4, 0.8))
	}
	e.Pace = effort * alone
	e.Headers = effort * alone * (unreferred + f.Share(profile.Posing)) / 2
}

func (f *facts) weighManner(e *evidence, doubt, repetition float32) {
	e.Repetition = doubt * repetition
	e.Concurrency = doubt * ramp(f.InFlight()/f.allowance, 6, 24)
	if rhythm, known := f.Trail.Rhythm(); known {
		periodic := ramp(max(rhythm.Autocorrelation, -rhythm.Autocorrelation), 0.6, 0.9)
		e.Timing = doubt * max(1-ramp(rhythm.Variation, 0.2, 0.6), 1-ramp(rhythm.Entropy, 0.2, 0.5), periodic)
	}
	e.Jumps = doubt * ramp(f.Share(profile.Jumps), 0.2, 0.6)
	e.Dynamic = doubt * ramp(f.Count(profile.Dynamic)/f.Count(profile.Requests), 0.8, 1)
	e.Writes = doubt * ramp(f.Share(profile.Writes), 0.3, 0.8)
	e.LoggedOut = doubt * ramp(f.Share(profile.LoggedOut), 0.5, 0.9)
	e.Connections = doubt * ramp(f.Count(profile.NewConnections)/max(f.Count(profile.Direct), 10), 0.5, 0.9)
}

// score is the sum of the signals' points, up to 100.
func score(e *evidence, weights *policy.Signals[policy.Points]) (sum float32) {
	points := weights.All()
	for i, strength := range e.All() {
		sum += *strength * float32(*points[i])
	}
	return min(sum, 100)
}

// Part is what one signal added to a score.
type Part struct {
	Signal string `json:"signal"`
	Points int    `json:"points"`
	Detail string `json:"detail"`
}

// parts lists what contributed, the largest first.
func (f *facts) parts(e *evidence) (parts []Part) {
	percent := func(c profile.Count, what string) string { return fmt.Sprintf("%.0f%% %s", 100*f.Share(c), what) }
	rhythm, _ := f.Trail.Rhythm()
	lately, _ := f.Recent(12)
	details := policy.Signals[string]{
		Rate:         fmt.Sprintf("%.1f a second, %.1f times its limit", f.rate, f.over()),
		Pace:         fmt.Sprintf("%.0f requests in 12 s, faster than a person", lately),
		Assets:       fmt.Sprintf("%.0f requests with %.0f assets", f.Count(profile.Dynamic), f.Count(profile.Assets)),
		Headers:      "not those of a browser that follows links",
		Errors:       fmt.Sprintf("%.0f replies were 403 or 404", f.Count(profile.Errors)),
		FailedLogins: fmt.Sprintf("%.0f of %.0f", f.FailedLogins, f.Logins),
		Habit:        fmt.Sprintf("%.0f sensitive requests in a minute, against its usual %.0f", f.sensitive, f.usualSensitive),
		Defiance:     fmt.Sprintf("no slower after %.0f s of degraded service", f.defiant),
		Botnet:       "a member",
		Repetition:   fmt.Sprintf("path entropy %.2f", f.Trail.PathEntropy()),
		Challenges:   "goes on through them",
		Sensitive:    percent(profile.Sensitive, "on sensitive routes"),
		Concurrency:  fmt.Sprintf("%.0f requests in flight", f.InFlight()),
		Timing:       fmt.Sprintf("intervals vary by %.0f%%", 100*rhythm.Variation),
		Jumps:        percent(profile.Jumps, "unusual steps between routes"),
		Dynamic:      "hardly anything static",
		Writes:       percent(profile.Writes, "POST and the like"),
		LoggedOut:    percent(profile.LoggedOut, "with no session"),
		Connections:  "a new one for most requests",
	}
	weights, words := f.setting.Rules.Weights.All(), details.All()
	for i, strength := range e.All() {
		if points := int(*strength*float32(*weights[i]) + 0.5); points > 0 {
			parts = append(parts, Part{policy.SignalNames[i], points, *words[i]})
		}
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(b.Points, a.Points) })
	return parts
}

func explain(score float32, parts []Part) string {
	words := make([]string, len(parts))
	for i, part := range parts {
		words[i] = fmt.Sprintf("%s %d (%s)", part.Signal, part.Points, part.Detail)
	}
	return fmt.Sprintf("risk %.0f: %s", score, strings.Join(words, ", "))
}
