package risk

import (
	"cmp"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

// Report is how a client, or one device at its address, stands now.
type Report struct {
	Client    string    `json:"client"`
	Device    string    `json:"device,omitempty"`
	Score     int       `json:"score" doc:"The risk, from 0 to 100"`
	Rung      string    `json:"rung" enum:"allow,observe,challenge,captcha,throttle,degrade,ban"`
	Shadow    bool      `json:"shadow" doc:"The rung is only recorded"`
	Reason    string    `json:"reason,omitempty"`
	Parts     []Part    `json:"parts" doc:"What contributed, when the score last rose"`
	Route     string    `json:"route" doc:"Where most of its requests go"`
	Botnet    string    `json:"botnet,omitempty"`
	Probation time.Time `json:"probation,omitzero" doc:"Until when its limits are halved"`
	People    int       `json:"people,omitempty" doc:"Devices at the address that behave as people do"`
	Allowance float32   `json:"allowance" doc:"How many clients' limits it has"`
	First     time.Time `json:"first"`
	Last      time.Time `json:"last"`
	Profile   Summary   `json:"profile"`
}

// Summary is a profile in numbers.
type Summary struct {
	Rates          [4]float32         `json:"rates" doc:"Requests a second over 1, 5, 10 and 30 minutes"`
	Usual          float32            `json:"usual" doc:"Its own requests in a minute at this hour, assets apart; 0 when not known"`
	UsualSensitive float32            `json:"usual_sensitive" doc:"The same on sensitive routes"`
	Intervals      profile.Rhythm     `json:"intervals"`
	URLEntropy     float32            `json:"url_entropy"`
	InFlight       float32            `json:"in_flight"`
	Shares         map[string]float32 `json:"shares" doc:"Of about the last minute's requests, from 0 to 1"`
}

func (a *Assessor) report(s *subject, millis int64) Report {
	address := cmp.Or(a.subjects.byID[rung.Subject{Client: s.id.Client}], s)
	s.Advance(millis)
	r := Report{
		Client: s.id.Client.String(), Device: s.id.DeviceName(), Score: int(s.scoreAt(millis) + 0.5), Rung: s.rungName(millis), Shadow: s.shadow,
		Reason: s.reason, Parts: append([]Part{}, s.parts...), Route: s.setting.Route.Name, Allowance: s.allowanceAt(address),
		First: time.UnixMilli(s.First).UTC(), Last: time.UnixMilli(s.Last).UTC(),
		Profile: Summary{Rates: s.Rates(), URLEntropy: s.Trail.URLEntropy(), InFlight: s.InFlight(), Shares: map[string]float32{
			"dynamic": s.Count(profile.Dynamic) / max(s.Count(profile.Requests), 1), "failed_logins": s.FailedLogins / max(s.Logins, 1),
		}},
	}
	for name, count := range map[string]profile.Count{
		"sensitive": profile.Sensitive, "writes": profile.Writes, "logged_out": profile.LoggedOut, "errors": profile.Errors,
		"jumps": profile.Jumps, "new_connections": profile.NewConnections, "browser": profile.Browser, "no_referer": profile.Unreferred,
		"over_limit": profile.OverLimit, "failed_challenges": profile.Unanswered,
	} {
		r.Profile.Shares[name] = min(s.Share(count), 1)
	}
	r.Profile.Intervals, _ = s.Trail.Rhythm()
	if habit := a.Habits[s.id.Client]; habit != nil {
		r.Profile.Usual, r.Profile.UsualSensitive = habit.Dynamic.At(s.setting.Hour), habit.Sensitive.At(s.setting.Hour)
	}
	if s.trace.Member.Active() {
		r.Botnet = s.trace.Member.ID
	}
	if millis < s.probation {
		r.Probation = time.UnixMilli(s.probation).UTC()
	}
	if s.crowd != nil {
		r.People = len(s.crowd.people)
	}
	return r
}

// Order is a way of ranking clients.
type Order string

const (
	ByScore Order = "score"
	ByRate  Order = "rate"
)

// Query picks subjects. Its zero value picks every client, and the devices that are on the ladder.
type Query struct {
	Client        client.ID
	Botnet        string
	Order         Order
	Offset, Limit int
}

// Reports returns a page of the subjects that have been seen lately, and how many there are.
func (a *Assessor) Reports(q Query, now time.Time) (reports []Report, total int) {
	type ranked struct {
		*subject
		score, rate float32
	}
	var found []ranked
	// Only the head of the ranking is kept, since sorting them all would hold up the events.
	trim := func() {
		slices.SortFunc(found, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.rate, a.rate)) })
		found = found[:min(q.Offset+q.Limit, len(found))]
	}
	millis, least := now.UnixMilli(), ranked{rate: -1}
	for _, s := range a.subjects.all {
		id, score := s.id, s.scoreAt(millis)
		if s.setting == nil || s.First == 0 || (id.Device != 0 && score == 0 && millis >= s.probation) || (!q.Client.IsZero() && id.Client != q.Client) ||
			(q.Botnet != "" && (s.trace.Member == nil || s.trace.Member.ID != q.Botnet)) {
			continue
		}
		if s.Advance(millis); q.Order == ByRate {
			score = 0
		}
		total++
		if rate := s.Count(profile.Requests); score > least.score || (score == least.score && rate > least.rate) {
			if found = append(found, ranked{s, score, rate}); len(found) > 2*(q.Offset+q.Limit) {
				trim()
				least = found[len(found)-1]
			}
		}
	}
	trim()
	for _, s := range found[min(q.Offset, len(found)):] {
		reports = append(reports, a.report(s.subject, millis))
	}
	return reports, total
}

// Explain says why a request met a rung, and names the device if the rung is that device's alone.
func (a *Assessor) Explain(e *event.Event) (device string, reason func() string) {
	s := a.subjects.byID[rung.Subject{Client: e.Client, Device: e.Device()}]
	if s == nil || (s.sent == rung.Terms{}) {
		s = a.subjects.byID[rung.Subject{Client: e.Client}]
	}
	if s == nil {
		return "", func() string { return "" }
	}
	return s.id.DeviceName(), func() string { return s.why(e.Time.UnixMilli()) }
}

func (s *subject) why(millis int64) (reason string) {
	switch b := s.trace.Met(); {
	case b.Active() && (s.trace.Member != nil || s.reason == ""):
		return "like " + b.ID + ": " + b.Reason
	case s.reason == "" && s.degradedSince != 0:
		return "keeps at twice its limit or more"
	case s.reason == "" && millis < s.probation:
		return "on probation after a ban, at half the limit"
	}
	return s.reason
}
