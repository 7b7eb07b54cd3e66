package snapshot

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

// scoreGain lets a few strong dimensions make a high score. No request is high in all twelve.
const scoreGain = 1.5

type routeAgent struct {
	// Weights are scaled so that a weighted vector's length is its score.
	Weights   [len(policy.Dimensions)]float64 `json:"weights"`
	Threshold policy.Share                    `json:"threshold"`
	// Fields maps each spelling of a name to its kind, by the name of its parent; "" is any parent.
	Fields     map[string]map[string]string `json:"fields"`
	BatchModes map[string]bool              `json:"batch_modes"`
	MaxBody    policy.Size                  `json:"max_body"`
	// Slots is how many queued requests one node runs at a time.
	Slots       int          `json:"slots"`
	MaxWaiting  policy.Count `json:"max_waiting"`
	MaxWait     float64      `json:"max_wait"`
	DegradePast policy.Count `json:"degrade_past"`
	// Keyed is false when the policy has no plan, and so there are no keys to look up.
	Keyed         bool            `json:"keyed"`
	ForeignScopes map[string]bool `json:"foreign_scopes"`
	// DebugRanges holds each range as its address's length in bytes, a colon, and the bits of its prefix.
	DebugRanges map[string]bool `json:"debug_ranges"`
	DebugKeys   map[string]bool `json:"debug_keys"`
	DebugScopes map[string]bool `json:"debug_scopes"`
}

func setOf[T any](items []T, name func(T) string) map[string]bool {
	set := map[string]bool{}
	for _, item := range items {
		set[name(item)] = true
	}
	return set
}

func compileAgent(r *policy.Route, p *policy.Policy, slots int) *routeAgent {
	a := r.Agent
	compiled := &routeAgent{
		Weights: a.Weights.All(), Threshold: a.Threshold, Fields: compileFields(a.Fields),
		BatchModes: setOf(a.Fields.BatchModes, strings.ToLower), MaxBody: a.MaxBody,
		Slots: slots, MaxWaiting: a.MaxWaiting, MaxWait: time.Duration(a.MaxWait).Seconds(), DegradePast: a.DegradePast,
		Keyed: len(p.Plans) > 0, ForeignScopes: setOf(p.ScopesOutside(r.Name), strings.Clone),
		DebugRanges: setOf(a.Debug.Addresses, func(r policy.Range) string { return prefixBits(r.Prefix) }),
		DebugKeys:   setOf(a.Debug.Keys, strings.Clone), DebugScopes: setOf(a.Debug.Scopes, strings.Clone),
	}
	var length float64
	for _, weight := range compiled.Weights {
		length = math.Hypot(length, weight)
	}
	for i := range compiled.Weights {
		compiled.Weights[i] *= scoreGain / length
	}
	return compiled
}

func prefixBits(prefix netip.Prefix) string {
	var bits []byte
	address := prefix.Addr().AsSlice()
	for _, b := range address {
		bits = fmt.Appendf(bits, "%08b", b)
	}
	return fmt.Sprintf("%d:%s", len(address), bits[:prefix.Bits()])
}

func compileFields(fields policy.AgentFields) map[string]map[string]string {
	kinds, lists := map[string]map[string]string{"role": {"": "role"}}, fields.ByKind()
	for _, kind := range slices.Sorted(maps.Keys(lists)) {
		for _, field := range *lists[kind] {
			parent, name, nested := strings.Cut(string(field), ".")
			if !nested {
				parent, name = "", parent
			}
			for _, spelling := range spellings(name) {
				if kinds[spelling] == nil {
					kinds[spelling] = map[string]string{}
				}
				for _, parent := range spellings(parent) {
					kinds[spelling][parent] = kindUnder(parent, kind)
				}
			}
		}
	}
	return kinds
}

// kindUnder tells a source that is named with its parent, which counts whatever it says, from a bare one.
func kindUnder(parent, kind string) string {
	if kind == "source" && parent != "" {
		return "named_source"
	}
	return kind
}

// spellings returns max_hops also as maxHops, MaxHops and max-hops.
func spellings(name string) []string {
	words := strings.Split(name, "_")
	if slices.Contains(words, "") {
		return []string{name}
	}
	var capitals string
	for _, word := range words {
		capitals += strings.ToUpper(word[:1]) + word[1:]
	}
	return []string{name, name[:1] + capitals[1:], capitals, strings.Join(words, "-")}
}
