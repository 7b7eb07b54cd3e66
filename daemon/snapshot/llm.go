package snapshot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

const (
	defaultOutput  = 4096
	defaultMaxBody = 32 << 20
	// calendarMonths is how long day and month quotas keep turning over without a daemon.
	calendarMonths = 14
)

type llm struct {
	// Models is in matching order and ends with an entry that matches every name.
	Models   []model   `json:"models"`
	Currency string    `json:"currency"`
	Days     []day     `json:"days"`
	Defaults *routeLLM `json:"defaults"`
	Script   string    `json:"script"`
}

type model struct {
	Pattern       string       `json:"pattern"`
	Price         *price       `json:"price,omitempty"`
	DefaultOutput policy.Count `json:"default_output"`
	Media         policy.Media `json:"media"`
}

// price is in trillionths of the currency unit per token.
type price struct {
	Input       int64 `json:"input"`
	CachedInput int64 `json:"cached_input"`
	CacheWrite  int64 `json:"cache_write"`
	Output      int64 `json:"output"`
}

type day struct {
	From int64  `json:"from"`
	Date string `json:"date"`
}

type routeLLM struct {
	MaxBody         policy.Size        `json:"max_body"`
	MaxInputTokens  policy.Count       `json:"max_input_tokens,omitempty"`
	IncludeUsage    bool               `json:"include_usage"`
	ForwardKey      bool               `json:"forward_key"`
	UnknownKeysPlan string             `json:"unknown_keys_plan,omitempty"`
	FlatCharges     policy.FlatCharges `json:"flat_charges"`
}

func compileRouteLLM(r policy.RouteLLM) *routeLLM {
	return &routeLLM{
		MaxBody: cmp.Or(r.MaxBody, defaultMaxBody), MaxInputTokens: r.MaxInputTokens,
		IncludeUsage: r.IncludeUsage == nil || *r.IncludeUsage, ForwardKey: r.ForwardKey,
		UnknownKeysPlan: r.UnknownKeysPlan, FlatCharges: r.FlatCharges,
	}
}

func compileLLM(p *policy.Policy, script string, now time.Time) llm {
	part := llm{Currency: p.CurrencyCode(), Defaults: compileRouteLLM(policy.RouteLLM{}), Script: script}

	models := slices.Clone(p.Models)
	slices.SortStableFunc(models, func(a, b policy.Model) int { return specificity(b.Name) - specificity(a.Name) })
	for _, m := range append(models, policy.Model{Name: "*"}) {
		part.Models = append(part.Models, model{
			Pattern: m.Name.LuaPattern(), Price: compilePrice(m.Price),
			DefaultOutput: cmp.Or(m.DefaultOutput, defaultOutput), Media: m.Media.Over(p.Media.Over(policy.DefaultMedia)),
		})
	}

	year, month, _ := now.In(p.Location()).Date()
	last := p.DayStart(year, month+calendarMonths, 1)
	for number := 0; ; number++ { // day 0 is the last of the month before
		start := p.DayStart(year, month, number)
		part.Days = append(part.Days, day{start.Unix(), start.Format(time.DateOnly)})
		if !start.Before(last) {
			return part
		}
	}
}

// specificity ranks an exact name above every glob, and a longer glob above a shorter one.
func specificity(name policy.Glob) int {
	if stars := strings.Count(string(name), "*"); stars > 0 {
		return len(name) - stars
	}
	return 1 << 16
}

func compilePrice(p *policy.ModelPrice) *price {
	if p == nil {
		return nil
	}
	// A price that is left out falls back to the input's, so that no token is free by omission.
	perToken := func(perMillion *policy.Price) int64 { return int64(cmp.Or(perMillion, p.Input).Amount) / 1000 }
	return &price{perToken(p.Input), perToken(p.CachedInput), perToken(p.CacheWrite), perToken(p.Output)}
}
