package replay

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
)

// The rules here are those of lua/tideweir/edge/hashing.lua and device.lua; lua/spec/vectors/traits.json pins them.
const (
	seed                     = 5381
	longestText              = 512
	longestWord, deepestWord = 24, 3
	maxAgents                = 10_000
)

func mix(hash, value uint32) uint32 { return hash*33 + value }

func hashText(text string) uint32 { return hashFrom(seed, text) }

func hashFrom(hash uint32, text string) uint32 {
	for i := range min(len(text), longestText) {
		hash = mix(hash, uint32(text[i]))
	}
	return hash
}

// word hashes a part of a path or the name of a parameter. One with a digit is no word, and gives 0.
func word(text string) uint32 {
	if strings.ContainsAny(text, "0123456789") {
		return 0
	}
	return hashFrom(0, text)
}

// shapeOf hashes a path's depth and its first words, but not the last of several.
func shapeOf(path string, write bool) uint32 {
	shape := uint32(seed)
	if write {
		shape++
	}
	slashes := strings.Count(path, "/")
	shape = mix(shape, uint32(slashes))
	for depth := range deepestWord {
		var part string
		if part, path, _ = strings.Cut(path, "/"); len(part) > longestWord || depth >= max(slashes, 1) {
			part = ""
		}
		shape = mix(mix(shape, '/'), word(part))
	}
	return shape
}

// Traits describes logged requests as an edge would have. The zero value is ready for use.
type Traits struct{ agents map[string]event.Traits }

func (t *Traits) ofAgent(agent string) event.Traits {
	traits, known := t.agents[agent]
	if known {
		return traits
	}
	lower := strings.ToLower(agent)
	robot := slices.ContainsFunc([]string{"bot", "spider", "crawl", "headless"}, func(word string) bool { return strings.Contains(lower, word) })
	if traits.Fingerprint = hashText(agent); strings.Contains(agent, "+http") {
		traits.Marks = event.Crawler
	} else if strings.HasPrefix(agent, "Mozilla/") && !robot {
		traits.Marks = event.Browser
	}
	if t.agents == nil || len(t.agents) >= maxAgents {
		t.agents = map[string]event.Traits{}
	}
	t.agents[strings.Clone(agent)] = traits
	return traits
}

// Of returns a request's traits. A log has no Accept header, so a page is whatever does not look like an API's.
func (t *Traits) Of(r *Request) event.Traits {
	traits := t.ofAgent(r.UserAgent)
	if r.Referer != "" {
		traits.Marks |= event.Referred
	}
	ending := ""
	if dot := strings.LastIndexByte(r.Path, '.'); dot >= 0 && len(r.Path)-dot <= 6 {
		ending = strings.ToLower(r.Path[dot+1:])
	}
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodOptions:
		traits.Marks |= event.Write
	case ending == "ico":
		traits.Marks |= event.Asset | event.Icon
	case ending != "" && slices.Contains(policy.StaticTypes, ending):
		traits.Marks |= event.Asset
	case traits.Is(event.Browser) && ending != "json" && ending != "xml" && !strings.Contains(r.Path, "/api/"):
		traits.Marks |= event.Page
	}

	path := strings.TrimSuffix(strings.TrimPrefix(r.Path, "/"), "/")
	traits.Path, traits.Shape = hashText(path), shapeOf(path, traits.Is(event.Write))
	if r.Query != "" {
		traits.Query = mix(hashText(r.Query), '&')
		for parameter := range strings.SplitSeq(r.Query, "&") {
			name, _, _ := strings.Cut(parameter, "=")
			traits.Params += uint16(word(name) + 1)
		}
	}
	return traits
}
