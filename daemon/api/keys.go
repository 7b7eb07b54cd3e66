package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/usage"
)

// MaxImportBytes is the size of the largest file of keys, bans or allow entries.
const MaxImportBytes = 64 << 20

// NewKey asks for a key.
type NewKey struct {
	Name      string          `json:"name"`
	Plan      string          `json:"plan"`
	Secret    string          `json:"secret,omitempty" doc:"Give one to import a key that callers already have"`
	Group     string          `json:"group,omitempty"`
	Scope     string          `json:"scope,omitempty" doc:"What the key is for: ai-workflow, a scope of the policy, or any label"`
	Expires   time.Time       `json:"expires,omitempty"`
	Overrides json.RawMessage `json:"overrides,omitempty" doc:"Fields of a plan that differ for this key"`
}

// KeyEdit changes the fields that it has. An empty group, scope or expires, or overrides of {}, removes that one.
type KeyEdit struct {
	Name      *string         `json:"name,omitempty"`
	Plan      *string         `json:"plan,omitempty"`
	Group     *string         `json:"group,omitempty"`
	Scope     *string         `json:"scope,omitempty"`
	Expires   *string         `json:"expires,omitempty"`
	Overrides json.RawMessage `json:"overrides,omitempty"`
}

// Rotation asks for a new secret.
type Rotation struct {
	Overlap string `json:"overlap,omitempty" doc:"How long earlier secrets go on working; 24h by default, 0 for not at all"`
	Secret  string `json:"secret,omitempty"`
}

// NewTopUp raises a key's limits until the end of the current day or month.
type NewTopUp struct {
	ID     string       `json:"id,omitempty" maxLength:"128" doc:"The caller's own id, so that a retry is safe"`
	Window string       `json:"window,omitempty" enum:"day,month" default:"month"`
	Tokens int64        `json:"tokens,omitempty" minimum:"0" maximum:"1000000000000"`
	Budget money.Amount `json:"budget,omitempty"`
}

// KeyStanding is a key with how much of its quota is used.
type KeyStanding struct {
	key.Key
	Running int              `json:"running" doc:"Calls in flight"`
	Windows []usage.Standing `json:"windows"`
}

type keyInput[T any] struct {
	ByID
	Body T
}

type keysQuery struct {
	Paging
	Name  string `query:"name" maxLength:"200" doc:"Only keys whose name starts with this"`
	Query string `query:"q" maxLength:"200" doc:"Any part of a name, the start of an id, or sha256: and the hash of a secret"`
}

type csvInput struct {
	RawBody []byte `contentType:"text/csv"`
}

func (s *server) addKeys() {
	add(s, endpoint{call: "GET /keys", summary: "List the keys by name", roles: readers},
		func(ctx context.Context, in *keysQuery) (*reply[List[key.Key]], error) {
			if in.Query != "" && in.Name != "" {
				return nil, fault.Invalid("q", "cannot be given with name")
			}
			if in.Query != "" {
				return listed(s.control.SearchKeys(ctx, in.Query, in.page()))
			}
			return listed(s.control.Store.KeysByName(ctx, in.Name, in.page()))
		})
	add(s, endpoint{call: "POST /keys", summary: "Issue or import a key", status: http.StatusCreated}, s.issueKey)
	add(s, endpoint{call: "POST /key-imports", summary: "Issue or import the keys in a CSV file, all or none", status: http.StatusCreated, maxBody: MaxImportBytes},
		func(ctx context.Context, in *csvInput) (*reply[List[control.Issued]], error) {
			drafts, err := key.ReadCSV(in.RawBody, s.control.Rules().Policy.Location())
			if err != nil {
				return nil, err
			}
			issued, err := s.control.IssueKeys(ctx, caller(ctx), drafts...)
			for i := range issued {
				if drafts[i].Secret != "" {
					issued[i].Secret = "" // the file has it; a saved reply should not be a second copy
				}
			}
			return listed(issued, len(issued), err)
		})
	add(s, endpoint{call: "GET /keys/{id}", summary: "Get a key, and how much of its quota is used", roles: readers}, s.getKey)
	add(s, endpoint{call: "PATCH /keys/{id}", summary: "Change a key"},
		func(ctx context.Context, in *keyInput[KeyEdit]) (*reply[key.Key], error) {
			return with(s.control.EditKey(ctx, caller(ctx), in.ID, in.Body.applyTo))
		})
	add(s, endpoint{call: "DELETE /keys/{id}", summary: "Revoke a key", status: http.StatusNoContent},
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, s.control.RevokeKey(ctx, caller(ctx), in.ID)
		})
	add(s, endpoint{call: "POST /keys/{id}/rotate", summary: "Give a key a new secret"}, s.rotateKey)
	add(s, endpoint{call: "POST /keys/{id}/top-ups", summary: "Raise a key's limits for this day or month"},
		func(ctx context.Context, in *keyInput[NewTopUp]) (*reply[key.Key], error) {
			topUp := key.TopUp{ID: in.Body.ID, Tokens: in.Body.Tokens, Budget: in.Body.Budget}
			return with(s.control.TopUp(ctx, caller(ctx), in.ID, in.Body.Window, topUp))
		})
	add(s, endpoint{call: "POST /keys/{id}/anomaly/confirm", summary: "Accept a jump in use as the key's new level"},
		func(ctx context.Context, in *ByID) (*reply[key.Key], error) {
			return with(s.control.EndAnomaly(ctx, caller(ctx), in.ID, key.Confirmed))
		})
	add(s, endpoint{call: "POST /keys/{id}/anomaly/clear", summary: "Dismiss a jump in use as a one-off"},
		func(ctx context.Context, in *ByID) (*reply[key.Key], error) {
			return with(s.control.EndAnomaly(ctx, caller(ctx), in.ID, key.Cleared))
		})
}

func (s *server) issueKey(ctx context.Context, in *reply[NewKey]) (*reply[control.Issued], error) {
	b := in.Body
	overrides, err := parseOverrides(b.Overrides)
	if err != nil {
		return nil, err
	}
	issued, err := s.control.IssueKeys(ctx, caller(ctx), key.Draft{
		Key:    key.Key{Name: b.Name, Plan: b.Plan, Group: b.Group, Scope: b.Scope, Expires: b.Expires, Overrides: overrides},
		Secret: b.Secret,
	})
	if err != nil {
		return nil, err
	}
	return with(issued[0], nil)
}

func (s *server) getKey(ctx context.Context, in *ByID) (*reply[KeyStanding], error) {
	record, err := s.control.Key(ctx, in.ID)
	if err != nil {
		return nil, err
	}
	windows, running, err := s.control.Store.Standing(ctx, in.ID, s.control.Rules().Policy, s.control.Now())
	return with(KeyStanding{record.Key, running, windows}, err)
}

func (s *server) rotateKey(ctx context.Context, in *keyInput[*Rotation]) (_ *reply[control.Issued], err error) {
	if in.Body == nil {
		in.Body = &Rotation{}
	}
	overlap := 24 * time.Hour
	if text := in.Body.Overlap; text == "0" || text == "0s" {
		overlap = 0
	} else if text != "" {
		if overlap, err = optionalDuration("overlap", text); err != nil {
			return nil, err
		}
	}
	return with(s.control.RotateKey(ctx, caller(ctx), in.ID, in.Body.Secret, overlap))
}

// parseOverrides returns nil when nothing is overridden.
func parseOverrides(raw json.RawMessage) (*policy.Terms, error) {
	if raw == nil || string(raw) == "null" {
		return nil, nil
	}
	terms, err := policy.ParseTerms(raw)
	if problems, ok := errors.AsType[policy.Problems](err); ok {
		for i, p := range problems {
			problems[i] = policy.Problem{Field: "overrides." + p.Field, Message: p.Message}
		}
		return nil, problems
	}
	if encoded, _ := json.Marshal(terms); string(encoded) == "{}" {
		return nil, nil
	}
	return &terms, nil
}

func (e KeyEdit) applyTo(k *key.Key) (_ string, err error) {
	for field, value := range map[*string]*string{&k.Name: e.Name, &k.Plan: e.Plan, &k.Group: e.Group, &k.Scope: e.Scope} {
		if value != nil {
			*field = *value
		}
	}
	if e.Expires != nil {
		if k.Expires, err = time.Parse(time.RFC3339, *e.Expires); err != nil && *e.Expires != "" {
			return "", fault.Invalid("expires", "must be a time with an offset, such as 2027-01-31T18:00:00+08:00")
		}
	}
	if e.Overrides != nil {
		if k.Overrides, err = parseOverrides(e.Overrides); err != nil {
			return "", err
		}
	}
	detail, err := json.Marshal(e)
	return string(detail), err
}
