package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/channel"
	"github.com/tideweir/tideweir/daemon/fault"
)

const maxChannels = 50

// SavedChannel is a channel just after a change.
type SavedChannel struct {
	channel.Channel
	NewSecret string `json:"new_secret,omitempty" doc:"A webhook's signing secret, if one was made; shown this once"`
}

// Channels lists the alert channels, without their secrets.
func (c *Control) Channels(ctx context.Context) ([]channel.Channel, error) {
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	records, err := c.Store.Channels(ctx)
	channels := make([]channel.Channel, len(records))
	for i, r := range records {
		if channels[i], err = c.showChannel(ctx, r); err != nil {
			break
		}
	}
	return channels, err
}

// Channel returns an alert channel, without its secrets.
func (c *Control) Channel(ctx context.Context, name string) (channel.Channel, error) {
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	r, err := c.channelRecord(ctx, name)
	if err != nil {
		return channel.Channel{}, err
	}
	return c.showChannel(ctx, r)
}

// showChannel is called under alertLock, so that the status and the backlog are of one moment.
func (c *Control) showChannel(ctx context.Context, r channel.Record) (channel.Channel, error) {
	backlog, err := c.Store.Backlog(ctx, r.Name, c.Now())
	return r.Shown(backlog), err
}

func (c *Control) channelRecord(ctx context.Context, name string) (channel.Record, error) {
	r, err := c.Store.Channel(ctx, name)
	if err != nil {
		return channel.Record{}, err
	}
	if r == nil {
		return channel.Record{}, fault.Missing("there is no such channel")
	}
	return *r, nil
}

// AddChannel makes an alert channel from its settings in JSON.
func (c *Control) AddChannel(ctx context.Context, by string, object []byte) (SavedChannel, error) {
	amendment, err := channel.Settings{}.Amend(object)
	if err != nil {
		return SavedChannel{}, err
	}
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	records, err := c.Store.Channels(ctx)
	switch {
	case err != nil:
		return SavedChannel{}, err
	case slices.ContainsFunc(records, func(r channel.Record) bool { return r.Name == amendment.Name }):
		return SavedChannel{}, fault.Conflict("there is already a channel named %s", amendment.Name)
	case len(records) >= maxChannels:
		return SavedChannel{}, fault.Conflict("there are already %d channels, which is the most there may be", maxChannels)
	}
	return c.saveChannel(ctx, by, "channel.add", channel.Record{Created: c.Now().UTC()}, amendment)
}

// ChangeChannel sets the fields that a JSON object has. What waits for the channel is then tried at once.
func (c *Control) ChangeChannel(ctx context.Context, by, name string, object []byte) (SavedChannel, error) {
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	r, err := c.channelRecord(ctx, name)
	if err != nil {
		return SavedChannel{}, err
	}
	amendment, err := r.Amend(object)
	if err != nil {
		return SavedChannel{}, err
	}
	r.EndBackOff()
	if amendment.URL != r.URL {
		r.QuietUntil = c.Now().UTC() // the pause was the old address's wish
	}
	return c.saveChannel(ctx, by, "channel.change", r, amendment)
}

func (c *Control) saveChannel(ctx context.Context, by, action string, r channel.Record, a channel.Amendment) (SavedChannel, error) {
	r.Settings = a.Settings
	if err := c.Store.PutChannel(ctx, r); err != nil {
		return SavedChannel{}, err
	}
	detail := fmt.Sprintf("%s at %s, for %s; set %s", r.Type, r.Destination(), strings.Join(r.Kinds, ", "), strings.Join(a.Fields, ", "))
	if err := c.audit(ctx, by, action, r.Name, detail); err != nil {
		return SavedChannel{}, err
	}
	shown, err := c.showChannel(ctx, r)
	return SavedChannel{shown, a.NewSecret}, err
}

// RemoveChannel deletes an alert channel and all that waits for it.
func (c *Control) RemoveChannel(ctx context.Context, by, name string) error {
	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	r, err := c.channelRecord(ctx, name)
	if err != nil {
		return err
	}
	if err := c.Store.DeleteChannel(ctx, name); err != nil {
		return err
	}
	return c.audit(ctx, by, "channel.remove", name, fmt.Sprintf("%s at %s", r.Type, r.Destination()))
}

// TestChannel sends a test alert past the queue, once, and returns the channel's answer.
func (c *Control) TestChannel(ctx context.Context, by, name string) (channel.Attempt, error) {
	r, err := c.channelRecord(ctx, name)
	if err != nil {
		return channel.Attempt{}, err
	}
	attempt := c.send(ctx, r.Settings, []alert.Notice{c.newNotice(alert.OneOff, alert.Alert{
		ID: "test", Kind: "test", Subject: "channel " + name, Raised: c.Now().UTC(), Message: "This is a test, sent by " + by + ".",
	})})
	if err := c.audit(ctx, by, "channel.test", name, fmt.Sprint("delivered: ", attempt.Delivered)); err != nil {
		return attempt, err
	}

	c.alertLock.Lock()
	defer c.alertLock.Unlock()
	if r, err = c.channelRecord(ctx, name); err != nil {
		return attempt, err
	}
	r.Note(attempt)
	return attempt, c.Store.PutChannel(ctx, r)
}
