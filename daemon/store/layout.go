package store

import (
	"slices"
	"strings"
)

// The daemon's data is in four parts. Each has a Cluster hash tag, so that one script or transaction can reach
// all of it. The edges' own keys, which are in none, are never backed up.
const (
	ctl  = "tw:{ctl}:"  // what admins have set, and what the edges follow
	llm  = "tw:{llm}:"  // keys, their windows and the ledger
	seen = "tw:{seen}:" // what has been learned from traffic
	why  = "tw:{why}:"  // decisions

	metaKey = ctl + "meta"
)

// Parts lists them.
var Parts = []string{ctl, llm, seen, why}

func partOf(key string) string {
	return key[:strings.Index(key, "}:")+2]
}

// Each of these lists the starts of keys.
var (
	// Transient keys are written afresh after a restore, or make sense only while they are live.
	transient = []string{
		metaKey, leaseKey, daemonsKey, snapshotKey, verdictLogKey, rungLogKey, captchasKey, ctl + "session", cursorsKey,
		llm + "calls", llm + "leases", llm + "slots", settlementsKey, llm + "key-changes", curbsPrefix,
	}
	// Unjournalled keys change often and matter little, so they go back to the last backup.
	unjournalled = []string{seen, why, ctl + "alert", ctl + "notice", trialCountsKey, llm + "correction:"}
)

func startsWithAny(key string, starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(key, start) })
}

func isBackedUp(key string) bool {
	part := partOf(key)
	return key != fenceKey(part) && key != positionKey(part) && !startsWithAny(key, transient)
}

func isJournalled(key string) bool { return isBackedUp(key) && !startsWithAny(key, unjournalled) }
