// Package snapshot compiles the policy and its thresholds into what the edges load.
// lua/spec/vectors/snapshot.json pins the format.
package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tideweir/tideweir/daemon/agent"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/threshold"
)

// Format is the snapshot's version. An edge keeps what it has rather than load another format.
const Format = 1

// Snapshot is a set of JSON parts, each under its digest, so an edge fetches only what changed.
type Snapshot struct {
	// Revision is the digest of the head, the part that lists the others.
	Revision string
	Parts    map[string][]byte
}

type head struct {
	Format int      `json:"format"`
	Policy int      `json:"policy"`
	Site   string   `json:"site"`
	LLM    string   `json:"llm"`
	Routes []string `json:"routes"`
	// Regulars is there only while some route is in defence.
	Regulars string     `json:"regulars,omitempty"`
	Trial    *trialHead `json:"trial,omitempty"`
	Keys     []string   `json:"keys,omitempty"`
}

// trialHead gives the clients whose hash is below Cutoff their own routes.
type trialHead struct {
	Salt   uint32   `json:"salt"`
	Cutoff uint32   `json:"cutoff"`
	Routes []string `json:"routes"`
}

type regulars struct {
	Filter string `json:"filter"`
}

// Sources is what a snapshot is compiled from.
type Sources struct {
	*threshold.Rules
	PolicyVersion int
	// Nodes is how many Nginx nodes divide the newcomers' rate between them.
	Nodes int
	// Regulars is the filter of clients with a history, or "" when no route is in defence.
	Regulars string
	// Slots is what has been learned of how many queued requests each route can run at a time.
	Slots agent.Slots
	// CallScript is the Redis script that reserves and settles LLM calls. Edges take it from the snapshot,
	// so it always matches the data that this daemon writes.
	CallScript string
	// ChallengeKeys are secret. The first signs challenges and passes, and all are accepted.
	ChallengeKeys []string
}

// Compile builds the snapshot for the day of now and the day after. Within one day, the same sources give
// the same revision.
func Compile(from Sources, now time.Time) (Snapshot, error) {
	s := Snapshot{Parts: map[string][]byte{}}
	var failed error
	add := func(part any) string {
		encoded, err := json.Marshal(part)
		if err != nil {
			failed = fmt.Errorf("compiling the snapshot: %w", err)
		}
		name := digest(encoded)
		s.Parts[name] = encoded
		return name
	}

	h := head{
		Format: Format, Policy: from.PolicyVersion, Keys: from.ChallengeKeys,
		Site: add(compileSite(from.Policy)), LLM: add(compileLLM(from.Policy, from.CallScript, now)),
	}
	addRoutes := func(rules *threshold.Rules) (digests []string) {
		span, crawlers := newSpan(rules.Inputs, now), crawlerPace(rules.Policy)
		for i := range rules.Routes {
			r := &rules.Routes[i]
			compiled := compileRoute(r, span, max(from.Nodes, 1), crawlers)
			if r.Has(policy.AgentGuard) {
				compiled.Agent = compileAgent(r, rules.Policy, from.Slots.OnNode(r))
			}
			digests = append(digests, add(compiled))
		}
		return digests
	}
	h.Routes = addRoutes(from.Rules)
	if from.Trial != nil {
		h.Trial = &trialHead{from.Trial.Salt, from.Trial.Cutoff(), addRoutes(from.Candidate())}
	}
	if from.Regulars != "" {
		h.Regulars = add(regulars{from.Regulars})
	}
	s.Revision = add(h)
	return s, failed
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:12])
}
