package traffic

import (
	"fmt"
	"slices"
	"time"
)

// Label says who sent a request.
type Label string

const (
	Browser   Label = "browser"
	Office    Label = "office"
	Carrier   Label = "carrier"
	Crowd     Label = "crowd"
	APIClient Label = "api"
	Download  Label = "download"
	Poller    Label = "poller"
	Crawler   Label = "crawler"
	Attacker  Label = "attacker"
)

// Users are the labels of everyone but attackers.
var Users = []Label{Browser, Office, Carrier, Crowd, APIClient, Download, Poller, Crawler}

// Setting is when a scene takes place.
type Setting string

const (
	Day   Setting = "day"
	Night Setting = "night"
	// Sale is Day with an announced promo, whose crowd comes as the attack starts.
	Sale Setting = "sale"
)

// Start is when the setting's scenes begin, on a Wednesday.
func (s Setting) Start() time.Time {
	hour := 14
	if s == Night {
		hour = 3
	}
	return time.Date(2027, time.March, 10, hour, 0, 0, 0, time.UTC)
}

// Script says what happens in a scene.
type Script struct {
	Name    string
	Setting Setting
	// The Attacks run together for Length, after Calm.
	Attacks      []Attack
	Calm, Length time.Duration
}

// Scripts has each attack on its own for ten minutes, and then each setting with no attack.
func Scripts() (scripts []Script) {
	const calm, length = 6 * time.Minute, 10 * time.Minute
	for _, attack := range Attacks {
		scripts = append(scripts, Script{attack.Name, attack.Setting, []Attack{attack}, calm, length})
	}
	for _, setting := range []Setting{Day, Night, Sale} {
		scripts = append(scripts, Script{"calm/" + string(setting), setting, nil, calm, length})
	}
	return scripts
}

// Scene is a stretch of the shop's traffic.
type Scene struct {
	Script
	// Onset is when the calm ends.
	Onset    time.Time
	Requests []Request
}

// Scene makes up the traffic of a script. Scripts of different names have different visits.
func (s *Shop) Scene(script Script) Scene {
	start := script.Setting.Start()
	onset := start.Add(script.Calm)
	end := onset.Add(script.Length)
	lists := [][]Request{s.users(script.Name, start, end)}
	if script.Setting == Sale {
		lists = append(lists, within(s.crowd(newDice(s.seed, script.Name, "crowd"), onset, end), onset, end))
	}
	host := firstAttacker
	for _, attack := range script.Attacks {
		r := s.raid(attack, host, onset, end)
		lists, host = append(lists, r.requests), host+r.bots
	}
	return Scene{script, onset, Merge(lists...)}
}

// Promos is the file that announces the scene's sale, if it has one.
func (s Scene) Promos() string {
	if s.Setting != Sale {
		return `{"items": []}`
	}
	return fmt.Sprintf(`{"items": [{"id": "sale", "start": %q, "end": %q, "multiplier": %d}]}`,
		s.Onset.Format(time.RFC3339), s.Onset.Add(time.Hour).Format(time.RFC3339), crowdMultiplier)
}

// History returns calm traffic from the days before a scene's start. It has only the same hour of each day, which
// is what that hour's limits are learned from: a whole week would be ten million lines. Baselines need six such days.
func (s *Shop) History(start time.Time, days int) (requests []Request) {
	for back := days; back > 0; back-- {
		from := start.AddDate(0, 0, -back)
		requests = append(requests, Merge(s.users("history", from, from.Add(time.Hour)))...)
	}
	return requests
}

func (s *Shop) users(name string, from, to time.Time) []Request {
	people := s.people(newDice(s.seed, name, from.Unix(), "people"), from, to)
	programs := s.programs(newDice(s.seed, name, from.Unix(), "programs"), from, to)
	return within(append(people, programs...), from, to)
}

func within(requests []Request, from, to time.Time) []Request {
	return slices.DeleteFunc(requests, func(r Request) bool { return r.Time.Before(from) || !r.Time.Before(to) })
}
