package risk

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/evict"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

// Times are in milliseconds.
const (
	maxSubjects = 150_000
	idleLife    = 30 * 60_000
	// A subject is scored at most so often, unless it has made so many requests since.
	scoreEvery, busyRequests = 200, 25
	// familiarAfter is how long a calm device takes to be above suspicion of belonging to a botnet.
	familiarAfter = 120_000
)

// subject is what is known of a client, or of one device at its address.
type subject struct {
	id rung.Subject
	// kept ranks it for staying in memory.
	kept int64
	profile.Profile
	standing
	minutes profile.Minutes
	trace   botnet.Trace
	// setting is that of its last dynamic request.
	setting *Setting
	// crowd is nil until a client has shown a second device; fingerprint and cookie are those of its first.
	crowd               *crowd
	fingerprint, cookie uint32
	unscored, relayed   uint32
	// regular says that it was known before this visit.
	regular bool
	// pardoned discards the events that were on their way when its record was cleared; reported is when it was last named as a relay.
	pardoned, reported int64
}

// Findings is what an Assessor has come to since it was last asked.
type Findings struct {
	Changes  []rung.Change
	Offences []Offence
	// Solvers have answered a captcha, which lifts an automatic ban.
	Solvers []rung.Subject
	// Relays are proxies whose clients Nginx does not name.
	Relays []client.ID
}

// Assessor follows every client's behaviour. It is not safe for concurrent use.
type Assessor struct {
	Habits   profile.Habits
	Regulars *Regulars
	Botnets  *botnet.Finder

	subjects map[rung.Subject]*subject
	norms    *profile.Norms
	// Shadow routes are tracked apart, so that a would-be ban does not excuse a client on the others.
	overage, shadowOverage *Overage
	findings               Findings
	settled                int64
	vouching               bool
}

// NewAssessor returns an assessor that has seen nothing.
func NewAssessor() *Assessor {
	return &Assessor{
		Habits: profile.Habits{}, Regulars: NewRegulars(), Botnets: botnet.NewFinder(), subjects: map[rung.Subject]*subject{},
		norms: profile.NewNorms(), overage: NewOverage(), shadowOverage: NewOverage(),
	}
}

// Take returns the findings, and forgets them.
func (a *Assessor) Take() Findings {
	findings := a.findings
	a.findings = Findings{}
	return findings
}

// TakeChanges is Take for the changes alone.
func (a *Assessor) TakeChanges() (changes []rung.Change) {
	changes, a.findings.Changes = a.findings.Changes, nil
	return changes
}

// Restart is for edges that have been told nothing so far.
func (a *Assessor) Restart() {
	a.findings = Findings{}
	for _, s := range a.subjects {
		s.sent, s.bannedUntil = rung.Terms{}, 0
	}
}

// worth keeps the recent, and longer those on the ladder and those that have come more than once.
func (s *subject) worth() int64 {
	if s.score > 0 || s.crowd != nil || s.probation > s.Last {
		return s.Last + idleLife
	}
	return s.Last + 10_000*int64(min(s.Made, 30))
}

func (a *Assessor) subject(id rung.Subject) *subject {
	s := a.subjects[id]
	if s == nil {
		evict.MakeRoom(a.subjects, maxSubjects, func(s *subject) int64 { return s.kept })
		s = &subject{id: id, kept: a.settled + 60_000}
		a.subjects[id] = s
	}
	return s
}

// Observe takes in an event, with the setting of its route.
func (a *Assessor) Observe(e *event.Event, setting *Setting) {
	if e.Client.IsZero() || e.Outcome == event.AllowListed || e.Outcome == event.Exempt {
		return
	}
	address, millis := a.subject(rung.Subject{Client: e.Client}), e.Time.UnixMilli()
	if millis <= address.pardoned {
		return
	}
	a.watchForRelay(address, e)
	if e.Outcome == event.Proxied {
		address.Last = millis
		return
	}
	if e.Outcome.Answer() {
		a.answered(address, e, millis)
		return
	}
	if setting.Rules.Enabled {
		a.follow(address, e, setting, millis)
	} else {
		address.Last = max(address.Last, millis)
		address.kept = address.worth()
	}
	if (e.Outcome == event.Throttled || e.Outcome == event.WouldThrottle) && *setting.AutoBan.Enabled {
		a.overLimit(address, e, setting, millis)
	}
}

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
	if (member.Active() && who.trace.Member == nil) || (r.Login && !r.FailedLogin && who.Proven) {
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
			a.keepHabit(s, &r, setting)
		}
		// An asset adds nothing to a score.
		idle := r.IsAsset() && s.score == 0 && s.crowd == nil && !a.vouching
		if s.unscored += e.Count; urgent || (!idle && (s.unscored >= busyRequests || millis-s.scored >= scoreEvery)) {
			a.assess(s, address, millis)
		}
		s.kept = s.worth()
	}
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

// familiar reports whether a subject was using the site calmly before any botnet that is at work now.
func (a *Assessor) familiar(s *subject, millis int64) bool {
	if s.trace.Marked || (s.setting != nil && s.score >= s.setting.observe) {
		return false
	}
	if s.First == 0 {
		s.regular = s.id.Device == 0 && (a.Regulars.Has(s.id.Client) || a.Habits[s.id.Client] != nil)
	}
	return s.regular || (s.First != 0 && s.trace.Hits <= 0 && millis-s.First >= familiarAfter && !a.Botnets.Arrived(s.First))
}

// Calm reports whether a client has had nothing to do with the ladder or a botnet lately.
func (a *Assessor) Calm(id client.ID) bool {
	s := a.subjects[rung.Subject{Client: id}]
	return s == nil || (!s.sent.Observed && !s.trace.Marked && s.trace.Hits <= 0)
}

// prove is for a subject that has just fetched its first asset.
func (a *Assessor) prove(s *subject, r *profile.Request) {
	if r.Is(event.Browser) && s.Made > 0 && s.Made < 30 {
		a.norms.Prove(r, s.Trail.Shape)
	}
	a.Botnets.Prove(r, &s.trace)
	s.Proven = true
}

func (a *Assessor) keepHabit(s *subject, r *profile.Request, setting *Setting) {
	// An asset does not displace the route whose weights count, nor does one request among many.
	if s.setting == nil || s.Route.Value == setting.ID || s.Route.Value != s.setting.ID || r.Sensitive {
		s.setting = setting
	}
	if s.id.Device != 0 {
		return
	}
	s.minutes.Close(r.Millis, s.id.Client, a.habitsFor(s))
	if !r.IsAsset() {
		s.minutes.Add(r, setting.Hour)
	}
}

// habitsFor returns the habits that a subject's last minute may teach, which is none unless it was calm.
func (a *Assessor) habitsFor(s *subject) profile.Habits {
	if s.setting == nil || s.score >= s.setting.observe || s.trace.Hits > 0 || s.FailedLogins > max(0.9*s.Logins, 0.5) {
		return nil
	}
	return a.Habits
}

func (a *Assessor) facts(s, address *subject, millis int64) facts {
	f := facts{Profile: &s.Profile, setting: s.setting, allowance: address.allowanceOf(s), single: s.cookie != 0, informed: a.norms.Informed()}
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
		a.singleOut(address, millis)
	}
	rules := s.setting.AutoBan
	if s.condemnedSince != 0 && millis-s.condemnedSince >= time.Duration(rules.Sustain).Milliseconds() && !s.banned(millis) && *rules.Enabled {
		s.condemnedSince = 0
		a.punish(address, s, Offence{Route: s.setting.Route.Name, At: time.UnixMilli(millis), Shadow: s.shadow, Reason: s.reason, Rules: rules})
	}
	a.tell(s, address, millis)
}

// tell sends the edges a subject's terms if they have changed.
func (a *Assessor) tell(s, address *subject, millis int64) {
	if s.setting == nil {
		return
	}
	terms, gateBefore := s.terms(s.setting, millis), s.sent.Gate
	if s == address {
		terms.Trusted = a.vouching && terms.Gate == rung.Open && a.vouchesFor(s, millis)
	}
	if address.crowd != nil {
		terms = address.crowd.amend(terms, s, address, millis)
	}
	if s == address && address.isRelay() {
		terms.Gate, terms.Degraded, terms.Factor = rung.Open, false, max(terms.Factor, 1)
	}
	change, changed := s.change(s.id, terms, millis)
	if !changed {
		return
	}
	a.findings.Changes = append(a.findings.Changes, change)
	if s != address {
		a.tell(address, address, millis)
	} else if s.crowd != nil && max(terms.Gate, gateBefore) != rung.Open {
		a.tellPeople(address, millis)
	}
}

func (a *Assessor) vouchesFor(s *subject, millis int64) bool {
	if s.crowd != nil && len(s.crowd.people) > 0 {
		return true
	}
	return s.trace.Cleared(&s.Profile) || a.familiar(s, millis)
}

// Tick does what depends on time alone.
func (a *Assessor) Tick(now time.Time) {
	millis := now.UnixMilli()
	a.tellOfBotnets(millis)
	if a.settled == 0 || millis < a.settled {
		a.settled = millis
	}
	if millis-a.settled < 60_000 {
		return
	}
	a.norms.Settle(millis, a.Botnets.FoundSince(a.settled))
	a.Botnets.Settle(millis)
	a.overage.Forget(now)
	a.shadowOverage.Forget(now)
	if millis/3600_000 != a.settled/3600_000 {
		a.Habits.Forget(now)
	}
	a.settled = millis
	for id, s := range a.subjects {
		s.minutes.Close(millis, id.Client, a.habitsFor(s))
		if s.crowd != nil {
			s.crowd.forget(millis)
		}
		if millis-s.Last > idleLife && millis > max(s.probation, s.sent.DeviceBans*1000) {
			delete(a.subjects, id)
		}
	}
}

// tellOfBotnets first spares the clients that are in the middle of a visit from the signatures that then go out.
func (a *Assessor) tellOfBotnets(millis int64) {
	began := a.Botnets.Active() && !a.vouching
	if a.vouching = a.Botnets.Active(); began {
		for _, s := range a.subjects {
			if s.id.Device == 0 && millis-s.Last < rung.Life.Milliseconds() {
				a.tell(s, s, millis)
			}
		}
	}
	a.findings.Changes = append(a.findings.Changes, a.Botnets.Tick(millis, a.norms)...)
}
