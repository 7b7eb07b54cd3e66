package risk

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

// A subject is scored at most so often, unless it has made so many requests since.
const scoreEvery, busyRequests = 200, 25

// follow adds an event to the profiles of its device and its address, and scores them if that is due.
func (a *Assessor) follow(address *subject, e *event.Event, setting *Setting, millis int64) {
	device := a.deviceOf(address, e)
	who := cmp.Or(device, address)
	var norm *profile.Norm
	if !e.Is(event.Asset) {
		norm = a.norms.Of(e.Shape)
	}
	r := a.read(e, setting, who, norm, millis)
	member, proving := who.trace.Member, !who.Proven && r.Proves()
	if proving {
		a.prove(who, &r)
	}
	if !r.IsAsset() {
		a.place(who, &r, setting, norm)
	}
	who.Add(&r)
	// What it was held back for has been shown to be wrong.
	remembered := r.Login && !r.FailedLogin && who.Proven && who.FailedLogins > 1
	if remembered || (proving && who.FailedLogins < 1) || (member.Active() && who.trace.Member == nil) {
		who.raised, who.score = 0, 0
	}
	if device != nil {
		a.share(address, device, &r, setting)
	}
	urgent := r.Login || proving || member != who.trace.Member || r.Sensitive
	for _, s := range []*subject{device, address} {
		if s == nil {
			continue
		}
		if !r.IsAsset() || s.setting == nil {
			s.adopt(setting)
			a.keepHabit(s, &r, setting.Hour)
		}
		// An asset adds nothing to a score.
		idle := r.IsAsset() && s.score == 0 && s.crowd == nil && !a.vouching
		if s.unscored += e.Count; urgent || (!idle && (s.unscored >= busyRequests || millis-s.scored >= scoreEvery)) {
			a.assess(s, address, millis)
		}
		a.subjects.rank(s)
	}
}

// read says what an event means, by the policy and the site's norms.
func (a *Assessor) read(e *event.Event, setting *Setting, who *subject, norm *profile.Norm, millis int64) profile.Request {
	passed, browser := e.Outcome.Passed(), e.Is(event.Browser)
	r := profile.Request{
		Event: e, Millis: millis, Sensitive: setting.Route.Sensitive,
		Error:      passed && (e.Status == http.StatusForbidden || e.Status == http.StatusNotFound) && !norm.Fails(),
		Intruding:  !browser && !e.Is(event.Crawler) && norm.Page(),
		Bare:       browser && a.norms.HasProof() && (!norm.Known() || norm.HasProof()),
		Unreferred: !e.Is(event.Referred) && a.norms.HasReferers(),
		Jump:       who.Made > 0 && who.Trail.Route != e.Route && a.norms.Unusual(who.Trail.Route, e.Route),
	}
	r.Call = browser && !e.Is(event.Page|event.Asset|event.Write) && !r.Unreferred && !a.norms.HasAssets() && who.Trail.Loading(millis)
	if failures := setting.Rules.FailedLogin; failures != nil {
		r.Login = passed && (e.Is(event.Write) || setting.Route.Risk.FailedLogin != nil)
		r.FailedLogin = r.Login && slices.Contains(failures, policy.Status(e.Status))
	} else {
		// With no route to say where the login is, it is any form of the site's that answers 401.
		r.Login = passed && e.Is(event.Write) && norm.Peopled()
		r.FailedLogin = r.Login && e.Status == http.StatusUnauthorized
	}
	return r
}

// place shows a dynamic request to the site's norms and to the search for botnets.
func (a *Assessor) place(who *subject, r *profile.Request, setting *Setting, norm *profile.Norm) {
	who.Advance(r.Millis)
	if r.Outcome.Passed() && who.score < setting.observe && who.Count(profile.Dynamic) < 30 && who.trace.Hits <= 0 {
		a.norms.Add(r, &who.Profile, norm)
	}
	if !setting.Rules.Botnets {
		return
	}
	found := a.Botnets.Observe(&botnet.Sighting{
		Request: r, Device: &who.Profile, Trace: &who.trace, Norm: norm, Familiar: a.familiar(who, r.Millis),
		Promo: setting.Limit.Promoted(), Shadow: setting.shadow(), MayBan: *setting.AutoBan.Enabled, RouteName: setting.Route.Name,
	})
	if found {
		a.tellOfBotnets(r.Millis)
	}
}

// prove is for a subject that has just fetched its first asset.
func (a *Assessor) prove(s *subject, r *profile.Request) {
	if r.Is(event.Browser) && s.Made > 0 && s.Made < 30 {
		a.norms.Prove(r, s.Trail.Shape)
	}
	a.Botnets.Prove(r, &s.trace)
	s.Proven = true
}

func (a *Assessor) facts(s, address *subject, millis int64) facts {
	f := facts{Profile: &s.Profile, setting: s.setting, allowance: s.allowanceAt(address), single: s.cookie != 0, informed: a.norms.Informed()}
	if s.crowd != nil {
		f.Profile, f.single = &s.crowd.strangers, false
	}
	if s.degradedSince != 0 {
		f.defiant = float32(millis-s.degradedSince) / 1000
	}
	if s.trace.Member.Active() {
		f.hits = float32(s.trace.Hits)
	}
	if f.Advance(millis); f.Count(profile.Dynamic) >= 4 && s.id.Device == 0 {
		if habit := a.Habits[s.id.Client]; habit != nil {
			f.usual, f.usualSensitive = habit.Dynamic.At(s.setting.Hour), habit.Sensitive.At(s.setting.Hour)
			// More logins from a crowd that also does more of everything else are no break with habit.
			f.sensitive = s.minutes.Sensitive(millis) * ramp(s.Share(profile.Sensitive), 0.2, 0.4)
		}
	}
	f.rate = f.routeRate()
	return f
}

// assess scores a subject, and acts on the score.
func (a *Assessor) assess(s, address *subject, millis int64) {
	f, wasOpen := a.facts(s, address, millis), s.setting.gate(s.score) == rung.Open
	s.unscored = 0
	s.move(&f, millis)
	if s != address && wasOpen && s.setting.gate(s.score) != rung.Open {
		a.singleOut(address, s, millis)
	}
	rules := s.setting.AutoBan
	if s.condemnedSince != 0 && millis-s.condemnedSince >= time.Duration(rules.Sustain).Milliseconds() && !s.banned(millis) && *rules.Enabled {
		s.condemnedSince = 0
		a.punish(address, s, Offence{Route: s.setting.Route.Name, At: time.UnixMilli(millis), Shadow: s.shadow, Reason: s.reason, Rules: rules})
	}
	a.tell(s, address, millis)
}
