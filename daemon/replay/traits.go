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

func hashText(text string) uint32 {
	hash := uint32(seed)
	for i := range min(len(text), longestText) {
		hash = mix(hash, uint32(text[i]))
	}
	return hash
}

// word hashes a part of a path or the name of a parameter, unless it has a digit.
func word(text string, otherwise uint32) uint32 {
	if strings.ContainsAny(text, "0123456789") {
		return otherwise
	}
	return hashText(text)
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
		traits.Shape = 1
	case ending == "ico":
		traits.Marks |= event.Asset | event.Icon
	case ending != "" && slices.Contains(policy.StaticTypes, ending):
		traits.Marks |= event.Asset
	case traits.Is(event.Browser) && ending != "json" && ending != "xml" && !strings.Contains(r.Path, "/api/"):
		traits.Marks |= event.Page
	}

	path := strings.TrimSuffix(strings.TrimPrefix(r.Path, "/"), "/")
	traits.Path = hashText(path)
	for depth, more := 1, true; more; depth++ {
		var part string
		var hash uint32
		if part, path, more = strings.Cut(path, "/"); len(part) <= longestWord && depth <= deepestWord && (more || depth == 1) {
			hash = word(part, 0)
		}
		traits.Shape = mix(mix(traits.Shape, '/'), hash)
	}
	if r.Query != "" {
		traits.Query = mix(hashText(r.Query), '&')
		for parameter := range strings.SplitSeq(r.Query, "&") {
			name, _, _ := strings.Cut(parameter, "=")
			traits.Params += uint16(word(name, 1))
		}
	}
	return traits
}
