package control

import (
	"context"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/fault"
)

// Authenticate returns the caller whose token has a secret, or nil.
func (c *Control) Authenticate(ctx context.Context, secret string) (*access.Caller, error) {
	return c.tokenCaller(ctx, access.Hash(secret))
}

func (c *Control) tokenCaller(ctx context.Context, hash string) (*access.Caller, error) {
	if name, ok := c.adminTokens[hash]; ok {
		return &access.Caller{Name: name, Role: access.Admin}, nil
	}
	token, err := c.Store.TokenByHash(ctx, hash)
	if err != nil {
		return nil, err
	} else if token != nil {
		return &access.Caller{Name: token.Name, Role: token.Role, TokenID: token.ID}, nil
	}
	standbys, err := c.Store.Daemons(ctx)
	for _, standby := range standbys {
		if name, ok := standby.Tokens[hash]; ok {
			return &access.Caller{Name: name, Role: access.Admin}, nil
		}
	}
	return nil, err
}

// CreateToken makes an API token and returns it with its secret, which is not kept.
func (c *Control) CreateToken(ctx context.Context, by, name string, role access.Role) (access.Token, string, error) {
	token := access.Token{ID: access.NewID("token"), Name: name, Role: role, Created: c.Now().UTC()}
	secret := access.NewTokenSecret()
	if err := c.Store.PutToken(ctx, access.Hash(secret), token); err != nil {
		return token, "", err
	}
	return token, secret, c.audit(ctx, by, "token.create", token.ID, name+", role "+string(role))
}

// RevokeToken deletes an API token.
func (c *Control) RevokeToken(ctx context.Context, by, id string) error {
	token, err := c.Store.DeleteToken(ctx, id)
	if err != nil {
		return err
	}
	if token == nil {
		return fault.Missing("there is no such token")
	}
	return c.audit(ctx, by, "token.revoke", id, token.Name)
}

// NoteBundle audits a download of the bundle, because it holds the edges' Redis password.
func (c *Control) NoteBundle(ctx context.Context, by, path string) error {
	return c.audit(ctx, by, "bundle.fetch", path, "")
}
