package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/tideweir/tideweir/daemon/access"
)

// NewUser asks for a user.
type NewUser struct {
	Name     string      `json:"name" doc:"Up to 64 letters, digits and ._@-; case does not matter"`
	Role     access.Role `json:"role" enum:"admin,read-only,promos"`
	Password string      `json:"password" doc:"12 to 256 characters"`
}

// UserEdit changes the fields that it has.
type UserEdit struct {
	Role     access.Role `json:"role,omitempty" enum:"admin,read-only,promos"`
	Password string      `json:"password,omitempty" doc:"Ends the user's sessions"`
}

type userInput struct {
	ByID
	Body UserEdit
}

func (s *server) addUsers() {
	add(s, endpoint{call: "GET /users", summary: "List the users by name"},
		func(ctx context.Context, in *Paging) (*reply[List[access.User]], error) {
			users, err := s.control.Store.Users(ctx)
			slices.SortFunc(users, func(a, b access.User) int { return cmp.Compare(a.Name, b.Name) })
			return paged(users, *in, err)
		})

	add(s, endpoint{call: "POST /users", summary: "Add a user", status: http.StatusCreated, maxBody: maxLoginBody},
		func(ctx context.Context, in *reply[NewUser]) (*reply[access.User], error) {
			return with(s.accounts.AddUser(ctx, caller(ctx), in.Body.Name, in.Body.Role, in.Body.Password))
		})

	add(s, endpoint{call: "PATCH /users/{id}", summary: "Change the role or password of the user with this name", maxBody: maxLoginBody},
		func(ctx context.Context, in *userInput) (*reply[access.User], error) {
			return with(s.accounts.EditUser(ctx, visitOf(ctx).Caller, in.ID, in.Body.Role, in.Body.Password))
		})

	add(s, endpoint{call: "DELETE /users/{id}", summary: "Remove a user", status: http.StatusNoContent},
		func(ctx context.Context, in *ByID) (*struct{}, error) {
			return nil, s.accounts.RemoveUser(ctx, visitOf(ctx).Caller, in.ID)
		})
}
