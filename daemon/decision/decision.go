// Package decision keeps the account of what was done to a client or a key, for `tideweir why`.
package decision

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
)

// Retention is how long decisions are kept.
const Retention = 30 * 24 * time.Hour

// Decision is one thing done to a subject, or a run of like refusals.
type Decision struct {
	// Subject is a client's address, a range or a key's id.
	Subject  string    `json:"subject"`
	Device   string    `json:"device,omitempty" doc:"Set when this concerns one device at a shared address"`
	Action   string    `json:"action"`
	Shadow   bool      `json:"shadow" doc:"Shadow mode recorded this and did not carry it out"`
	Route    string    `json:"route,omitempty"`
	Reason   string    `json:"reason"`
	First    time.Time `json:"first"`
	Last     time.Time `json:"last"`
	Requests int64     `json:"requests" doc:"Requests refused; 0 for a change to a list"`
}

// Once returns a decision that happened at one moment and refused no request itself.
func Once(subject, action, reason string, at time.Time) Decision {
	return Decision{Subject: subject, Action: action, Reason: reason, First: at.UTC(), Last: at.UTC()}
}

var referenceText = regexp.MustCompile(`^([0-9a-f]{8})-([0-9a-f]{8}|[0-9a-f]{16})$`)

// ParseReference reads the reference on a refusal. It spells out the time and the client, so the edge
// stores nothing for each refused request.
func ParseReference(text string) (client.ID, time.Time, bool) {
	parts := referenceText.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return client.ID{}, time.Time{}, false
	}
	seconds, _ := strconv.ParseInt(parts[1], 16, 64)
	raw, _ := hex.DecodeString(parts[2])
	return client.FromBytes(raw), time.Unix(seconds, 0).UTC(), true
}
