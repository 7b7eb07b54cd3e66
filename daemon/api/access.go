package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/tideweir/tideweir/daemon/access"
)

// NewToken asks for an API token.
type NewToken struct {
	Name string      `json:"name" pattern:"^[^\\x00-\\x1f]{1,100}$" patternDescription:"one line of 1 to 100 characters"`
	Role access.Role `json:"role" enum:"admin,read-only,node,promos"`
}

// IssuedToken is an API token with its secret.
type IssuedToken struct {
	access.Token
	Secret string `json:"secret" doc:"Shown this once; only its hash is stored"`
}

// Changes is a page of the audit trail.
type Changes struct {
	List[access.Change]
	Next int `json:"next,omitempty" doc:"Older entries remain; give this as from to search them"`
}

type auditQuery struct {
	Paging
	Query string `query:"q" maxLength:"200" doc:"Text in any field. One call searches 10,000 entries"`
	From  int    `query:"from" minimum:"0" maximum:"1000000000" doc:"How many of the newest entries a search passes over"`
}

func (s *server) addAccess() {
	add(s, endpoint{call: "GET /tokens", summary: "List the API tokens"},
		func(ctx context.Context, in *Paging) (*reply[List[access.Token]], error) {
			tokens, err := s.control.Store.Tokens(ctx)
			slices.SortFunc(tokens, func(a, b access.Token) int { return b.Created.Compare(a.Created) })
			return paged(tokens, *in, err)
		})

	add(s, endpoint{call: "POST /tokens", summary: "Make an API token", status: http.StatusCreated},
		func(ctx context.Context, in *reply[NewToken]) (*reply[IssuedToken], error) {
			token, secret, err := s.control.CreateToken(ctx, caller(ctx), in.Body.Name, in.Body.Role)
			return with(IssuedToken{token, secret}, err)
		})

	add(s, endpoint{call: "DELETE /tokens/{id}", summary: "Revoke an API token", status: http.StatusNoContent},
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, s.control.RevokeToken(ctx, caller(ctx), in.ID)
		})

	add(s, endpoint{call: "GET /audit", summary: "List every change, newest first", roles: readers},
		func(ctx context.Context, in *auditQuery) (*reply[Changes], error) {
			if in.Query == "" {
				list, err := listed(s.control.Store.Changes(ctx, in.page()))
				return with(Changes{List: list.Body}, err)
			}
			found, next, err := s.control.Store.SearchChanges(ctx, in.Query, in.From)
			list, err := paged(found, in.Paging, err)
			return with(Changes{list.Body, next}, err)
		})
}
