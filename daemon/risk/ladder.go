package risk

import (
	"time"

	"github.com/tideweir/tideweir/daemon/profile"
	"github.com/tideweir/tideweir/daemon/rung"
)

// Times are in milliseconds.
const (
	// A score that closed a gate stands for hold, since a client that is refused shows less of what it does.
	// One that goes on knocking without an answer keeps it for up to longestHold.
	hold, longestHold = 120_000, 900_000
	// recovery is the points that a score then falls by in a second.
	recovery = 0.5
	// Service is degraded from so many times the limit.
	degradeAt = 2
)

// standing is a subject's place on the ladder.
type standing struct {
	score float32
	// parts and reason are those of the score as it last rose to a new rung.
	parts                  []Part
	reason                 string
	shadow, bannedInShadow bool
	// over is how many times its limit it sends.
	over                            float32
	scored, raised                  int64
	degradedSince, condemnedSince   int64
	bannedUntil, probation, renewed int64
	sent                            rung.Terms
}

func (s *Setting) gate(score float32) rung.Gate {
	switch {
	case score >= s.captcha:
		return rung.Captcha
	case score >= s.challenge:
		return rung.Challenge
	}
	return rung.Open
}

// move takes a fresh score. A score rises at once, and falls slowly.
func (st *standing) move(f *facts, millis int64) {
	s, e := f.setting, f.weigh()
	fresh := score(&e, &s.Rules.Weights)
	if fresh >= s.challenge && fresh >= st.score-10 {
		st.raised = millis
	}
	held := millis - st.raised
	switch {
	case fresh > st.score:
		if fresh >= s.observe && (st.parts == nil || int(fresh/10) > int(st.score/10) || s.gate(fresh) > s.gate(st.score)) {
			st.parts = f.parts(&e)
			st.reason = explain(fresh, st.parts)
		}
		st.score, st.shadow = fresh, s.shadow()
	case held > longestHold || (held > hold && f.Count(profile.Unanswered) < 3):
		if st.score = max(fresh, st.scoreAt(millis)); st.score < s.observe {
			st.parts, st.reason = nil, ""
		}
	}
	st.scored = millis

	if f.Route.Value == s.ID {
		st.over = f.over()
	}
	since := func(holds bool, start *int64) {
		if !holds {
			*start = 0
		} else if *start == 0 {
			*start = millis
		}
	}
	since(st.over >= degradeAt || (st.degradedSince != 0 && st.over >= 1.2), &st.degradedSince)
	// Belonging to a botnet is a guess from what others do, and bans nobody.
	since(fresh >= s.ban && f.hits == 0, &st.condemnedSince)
}

// scoreAt returns the score as the subject's next request would find it, were that a harmless one.
func (st *standing) scoreAt(millis int64) float32 {
	return max(st.score-recovery*float32(max(min(millis-st.scored, millis-st.raised-hold), 0))/1000, 0)
}

func (st *standing) inherit(from *standing) {
	st.score, st.parts, st.reason, st.shadow, st.scored, st.raised = from.score, from.parts, from.reason, from.shadow, from.scored, from.raised
}

// force puts a subject that may not be banned on the captcha rung instead.
func (st *standing) force(s *Setting, reason string, millis int64) {
	st.score, st.raised, st.reason, st.shadow = max(st.score, min(s.captcha, 100)), millis, reason, s.shadow()
}

// terms turns the standing into what the edge does.
func (st *standing) terms(s *Setting, millis int64) (t rung.Terms) {
	t.Gate, t.Observed = s.gate(st.score), st.score >= s.observe
	t.Degraded = st.degradedSince != 0 || st.score >= (s.captcha+s.ban)/2
	switch {
	case st.score >= (s.captcha+s.ban)/2:
		t.Factor = 0.25
	case t.Gate == rung.Captcha:
		t.Factor = 0.5
	case st.score >= (s.observe+s.challenge)/2:
		t.Factor = 0.75
	}
	t.Shadow = st.shadow && t != rung.Terms{}
	if millis < st.probation {
		t.Probation = st.probation / 1000
	}
	return t
}

// banned is false for a ban that was only recorded, once the subject is at work where bans are enforced.
func (st *standing) banned(millis int64) bool {
	return millis < st.bannedUntil && (st.shadow || !st.bannedInShadow)
}

// rungName returns the highest rung that the subject stands on.
func (st *standing) rungName(millis int64) string {
	t := st.sent
	if millis-st.renewed > rung.Life.Milliseconds() {
		t = rung.Terms{}
	}
	switch {
	case st.banned(millis):
		return "ban"
	case t.Degraded:
		return "degrade"
	case t.Gate == rung.Captcha:
		return "captcha"
	case t.Gate == rung.Challenge:
		return "challenge"
	case millis < st.probation || (t.Factor > 0 && t.Factor < 1):
		return "throttle"
	case t.Observed:
		return "observe"
	}
	return "allow"
}

// change returns the change that gives the edges some terms, unless they have them and will for a while.
func (st *standing) change(id rung.Subject, t rung.Terms, millis int64) (rung.Change, bool) {
	if t == st.sent && (t == rung.Terms{} || millis-st.renewed < rung.Life.Milliseconds()/3) {
		return rung.Change{}, false
	}
	st.sent, st.renewed = t, millis
	return rung.Change{Subject: id.Key(), Terms: t, Ends: time.UnixMilli(millis).Add(rung.Life)}, true
}
