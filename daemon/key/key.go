// Package key describes the credentials with which callers reach LLM routes.
package key

import (
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/policy"
)

// Key is a caller's account. It outlives its secrets, and is kept after it is revoked so that its usage
// can still be billed.
type Key struct {
	ID        string        `json:"id"`
	Name      string        `json:"name"`
	Plan      string        `json:"plan"`
	Group     string        `json:"group,omitempty"`
	Scope     string        `json:"scope,omitempty"`
	Created   time.Time     `json:"created"`
	Expires   time.Time     `json:"expires,omitzero"`
	Revoked   time.Time     `json:"revoked,omitzero"`
	Overrides *policy.Terms `json:"overrides,omitempty"`
	TopUps    []TopUp       `json:"top_ups,omitempty"`
	Anomaly   *Anomaly      `json:"anomaly,omitempty"`
}

// Secret ties the hash of a secret to its key. Until is set once the key has been rotated away from it.
type Secret struct {
	Hash  string    `json:"hash"`
	Until time.Time `json:"until,omitzero"`
}

// Record is a key as it is stored.
type Record struct {
	Key
	Secrets []Secret `json:"secrets"`
}

// TopUp raises a key's limits for one day or one month.
type TopUp struct {
	ID string `json:"id"`
	// Period is the day (2027-01-31) or the month (2027-01) in the policy's zone.
	Period string       `json:"period"`
	Tokens int64        `json:"tokens,omitempty"`
	Budget money.Amount `json:"budget,omitempty"`
}

// Recent reports whether the top-up is of this month, or ended so lately that its request may yet be retried.
func (t TopUp) Recent(now time.Time) bool { return t.Period >= now.AddDate(0, 0, -7).Format("2006-01") }

// AnomalyState says where a jump in a key's use stands.
type AnomalyState string

const (
	Pending   AnomalyState = "pending"
	Confirmed AnomalyState = "confirmed"
	Cleared   AnomalyState = "cleared"
)

// Anomaly is the latest jump in a key's hourly use. Its state holds until Until.
type Anomaly struct {
	State   AnomalyState `json:"state"`
	Raised  time.Time    `json:"raised"`
	Until   time.Time    `json:"until"`
	Hour    time.Time    `json:"hour" doc:"The start of the hour that stood out"`
	Tokens  int64        `json:"tokens" doc:"Used in the hour that stood out"`
	Median  int64        `json:"median" doc:"Tokens in a usual hour"`
	Reduced int64        `json:"reduced_to,omitempty" doc:"Tokens an hour while pending; absent when the plan only alerts"`
}

// Is reports whether the anomaly exists and is in a state at a moment.
func (a *Anomaly) Is(state AnomalyState, now time.Time) bool {
	return a != nil && a.State == state && now.Before(a.Until)
}

// ActiveAt reports whether the key may make calls.
func (k *Key) ActiveAt(now time.Time) bool {
	return k.Revoked.IsZero() && (k.Expires.IsZero() || now.Before(k.Expires))
}

// Check reports what is wrong with a key under a policy.
func (k *Key) Check(p *policy.Policy) error {
	switch {
	case strings.TrimSpace(k.Name) == "" || len(k.Name) > 200:
		return fault.Invalid("name", "must be 1 to 200 bytes")
	case !utf8.ValidString(k.Name):
		return fault.Invalid("name", "is not UTF-8 text")
	case strings.ContainsFunc(k.Name, unicode.IsControl):
		return fault.Invalid("name", "must not hold line breaks or control characters")
	case len(k.Scope) > 64 || !utf8.ValidString(k.Scope) || strings.ContainsFunc(k.Scope, unicode.IsControl):
		return fault.Invalid("scope", "must be one line of UTF-8 text, of at most 64 bytes")
	case p.Plan(k.Plan) == nil:
		return fault.Invalid("plan", "the policy has no plan named %q", k.Plan)
	case k.Group != "" && p.GroupPlan(k.Group) == nil:
		return fault.Invalid("group", "the policy has no group named %q", k.Group)
	}
	return nil
}

// CheckName holds a name that is being given to the policy's pattern. Keys that were named earlier keep theirs.
func (k *Key) CheckName(p *policy.Policy) error {
	if !p.KeyNamePattern.Allows(k.Name) {
		return fault.Invalid("name", "must follow the policy's key_name_pattern, %s", p.KeyNamePattern)
	}
	return nil
}

var secretText = regexp.MustCompile(`^[!-~]{8,512}$`)

// AddSecret gives the key a secret, and returns it. It makes one up when given is empty.
func (r *Record) AddSecret(given string) (string, error) {
	if given == "" {
		given = access.NewSecret("sk-tw-")
	}
	if !secretText.MatchString(given) {
		return "", fault.Invalid("secret", "must be 8 to 512 printable ASCII characters, without spaces")
	}
	r.Secrets = append(r.Secrets, Secret{Hash: access.Hash(given)})
	return given, nil
}

// Retire makes every secret that the key has now stop working at a time, if not sooner.
func (r *Record) Retire(at time.Time) {
	for i, secret := range r.Secrets {
		if secret.Until.IsZero() || secret.Until.After(at) {
			r.Secrets[i].Until = at
		}
	}
}

// Draft is a key to be issued, or imported when it brings its Secret.
type Draft struct {
	Key
	Secret string
	// Line is where an import file lists the key.
	Line int
}
