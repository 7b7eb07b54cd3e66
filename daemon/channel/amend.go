package channel

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tideweir/tideweir/daemon/fault"
)

// Amendment is a channel's settings after a change.
type Amendment struct {
	Settings
	// Fields names what was given.
	Fields []string
	// NewSecret is set when a secret had to be made.
	NewSecret string
}

// Amend lays the fields of a JSON object over the settings, fills in defaults, and checks the result. No error
// repeats a secret.
func (s Settings) Amend(object []byte) (Amendment, error) {
	var given map[string]json.RawMessage
	if json.Unmarshal(object, &given) != nil || given == nil {
		return Amendment{}, fault.Invalid("body", "must be a JSON object")
	}
	next := Amendment{Settings: s, Fields: slices.Sorted(maps.Keys(given))}
	next.Kinds, next.To = slices.Clone(s.Kinds), slices.Clone(s.To)
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&next.Settings); err != nil {
		return Amendment{}, decodingFault(err)
	}

	switch {
	case s.Name != "" && next.Name != s.Name:
		return Amendment{}, fault.Invalid("name", "cannot be changed; add another channel")
	case s.Type != "" && next.Type != s.Type:
		return Amendment{}, fault.Invalid("type", "cannot be changed; add another channel")
	case s.Password != "" && next.Password == s.Password && !isText(given["password"]) &&
		(next.Server != s.Server || next.Security != s.Security || next.CA != s.CA):
		// Or a server of one's own could be made to read the password back.
		return Amendment{}, fault.Invalid("password", "must be given again when server, security or ca changes")
	}
	next.complete()
	return next, next.check()
}

func isText(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(`"`)) }

func decodingFault(err error) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return fault.Invalid("body", "%s", strings.TrimPrefix(err.Error(), "json: "))
	}
	field := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
	if field == "kinds" || field == "to" {
		return fault.Invalid(field, "must be a list of strings")
	}
	return fault.Invalid(field, "must be a string")
}

func (a *Amendment) complete() {
	if len(a.Kinds) == 0 {
		a.Kinds = []string{AllAlerts}
	}
	if a.Type == Email && a.Security == "" {
		if a.Security = StartTLS; strings.HasSuffix(a.Server, ":465") {
			a.Security = ImplicitTLS
		}
	}
	if a.Type == Webhook && a.Secret == "" {
		a.NewSecret = newSigningSecret()
		a.Secret = a.NewSecret
	}
}
