package judge

import (
	"time"

	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/daemon/trial"
)

const (
	// spellGap is the time without a refusal that ends a spell.
	spellGap = time.Minute
	// fewRefusals is about one page with its assets, reloaded once or twice.
	fewRefusals = 30
	maxSpells   = 100_000
)

// spell is a stretch in which one client meets refusals.
type spell struct {
	route               string
	arm                 trial.Arm
	last                time.Time
	refused             int64
	overLimit, banned   bool
	regular, servedNext bool
	solved              bool
}

// followSpell keeps a client's spell up to date, and reports whether the client is over a limit in it.
func (j *Judge) followSpell(e *event.Event, route *policy.Route, name trial.Arm) bool {
	s := j.spells[e.Client]
	solved := e.Outcome.Answer()
	if (!e.Outcome.Refusal() && !solved) || e.Client.IsZero() {
		if s != nil && e.Time.After(s.last) {
			s.servedNext = true
		}
		return s != nil && s.overLimit
	}
	if s == nil {
		if len(j.spells) >= maxSpells {
			return !solved && !e.Outcome.Shedding()
		}
		s = &spell{route: route.Name, arm: name, regular: j.Regulars.Has(e.Client)}
		j.spells[e.Client] = s
	}
	s.last, s.servedNext = e.Time, false
	if solved {
		s.solved = true
		return s.overLimit
	}
	s.refused += int64(e.Count)
	s.overLimit = s.overLimit || !e.Outcome.Shedding()
	s.banned = s.banned || e.Outcome.Action() == "ban"
	return s.overLimit
}

// endSpells counts the clients whose refusals have stopped, and guesses which of them were people.
func (j *Judge) endSpells(now time.Time) {
	for id, s := range j.spells {
		if now.Sub(s.last) <= spellGap {
			continue
		}
		delete(j.spells, id)
		cell := j.cell(s.last, s.route)
		if s.arm != j.current.ArmOf(id) {
			s.arm = "" // the spell belongs to another trial, or to none
		}
		j.delta.Count(cell, s.arm, stats.Limited, 1)
		gaveUp := !s.banned && !s.solved && !s.servedNext && s.refused <= fewRefusals
		if gaveUp {
			j.delta.Count(cell, s.arm, stats.GaveUp, 1)
		}
		if gaveUp || s.solved || (s.regular && !s.banned) {
			j.delta.Count(cell, s.arm, stats.FalsePositives, 1)
		}
	}
}
