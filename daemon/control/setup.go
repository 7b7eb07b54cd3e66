package control

import (
	"context"
	"errors"

	"github.com/tideweir/tideweir/daemon/store"
)

// Setup says which steps of a new installation have been taken.
type Setup struct {
	User     bool `json:"user" doc:"There is a user"`
	Node     bool `json:"node" doc:"An Nginx has reported in the last day"`
	Request  bool `json:"request" doc:"A guarded request has been seen"`
	Policy   bool `json:"policy" doc:"A policy has been applied, or the first one has routes"`
	Baseline bool `json:"baseline" doc:"A route has a baseline for this hour"`
	Key      bool `json:"key" doc:"There is an LLM key"`
	Channel  bool `json:"channel" doc:"There is a channel for alerts"`
}

// Setup returns how far the installation has got.
func (c *Control) Setup(ctx context.Context) (Setup, error) {
	users, usersErr := c.Store.Users(ctx)
	nodes, nodesErr := c.Store.Nodes(ctx)
	channels, channelsErr := c.Store.Channels(ctx)
	_, keys, keysErr := c.Store.KeysByName(ctx, "", store.Page{Limit: 1})
	heard, eventsErr := c.Store.HasEvents(ctx)
	rules := c.Rules()
	setup := Setup{
		User: len(users) > 0, Node: len(nodes) > 0, Request: heard, Policy: rules.Version > 1 || len(rules.Policy.Routes) > 0,
		Key: keys > 0, Channel: len(channels) > 0,
	}
	moment := rules.MomentAt(c.Now())
	for i := 0; i < len(rules.Routes) && !setup.Baseline; i++ {
		setup.Baseline = moment.Of(&rules.Routes[i]).Total != nil
	}
	return setup, errors.Join(usersErr, nodesErr, channelsErr, keysErr, eventsErr)
}
