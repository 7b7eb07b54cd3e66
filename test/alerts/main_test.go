// Package alerts_test checks that alerts reach their channels, against stand-ins for the vendors.
package alerts_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/channel"
	"github.com/tideweir/tideweir/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type site struct {
	*rig.Stack
	t *testing.T
}

func start(t *testing.T) site {
	t.Helper()
	t.Parallel()
	return site{rig.Start(t, `{}`), t}
}

// addChannel starts a stand-in, and makes a channel to it.
func (s site) addChannel(name string, kind channel.Type, kinds ...string) *receiver {
	r := newReceiver(s.t, kind, s.Now)
	r.settings.Name, r.settings.Kinds = name, kinds
	s.Do(http.MethodPost, "/alert-channels", r.settings)
	return r
}

func (s site) channel(name string) channel.Channel {
	return rig.Call[channel.Channel](s.Stack, http.MethodGet, "/alert-channels/"+name, nil)
}

func (s site) test(name string) channel.Attempt {
	return rig.Call[channel.Attempt](s.Stack, http.MethodPost, "/alert-channels/"+name+"/test", nil)
}

// defend raises the defence alert, as an admin can.
func (s site) defend(length string) {
	s.Do(http.MethodPut, "/posture", rig.Object{"level": "defence", "duration": length})
}

func (s site) standDown() { s.Do(http.MethodDelete, "/posture", nil) }

// queueForOps stands for many keys' alerts, which would each take a history of calls to provoke.
func (s site) queueForOps(count int) {
	for i := range count {
		n := firing(fmt.Sprintf("key_%04d", i), "it jumped", "")
		n.Time, n.Alert.Raised, n.Alert.Ends = s.Now(), s.Now(), s.Now().Add(1000*time.Hour)
		require.NoError(s.t, s.Daemon.Control().Store.Announce(context.Background(), n, []string{"ops"}))
	}
}

func (s site) notify(a alert.Alert) {
	require.NoError(s.t, s.Daemon.Control().Notify(context.Background(), a))
}

// await runs the jobs until a channel is in some state, and returns it.
func (s site) await(name, what string, holds func(channel.Channel) bool) (c channel.Channel) {
	s.t.Helper()
	rig.Eventually(s.t, name+" "+what, func() bool {
		s.RunJobs()
		c = s.channel(name)
		return holds(c)
	})
	return c
}

func (s site) drained(name string) channel.Channel {
	s.t.Helper()
	return s.await(name, "has nothing waiting", func(c channel.Channel) bool { return c.Queued == 0 })
}

func (s site) failed(name string, times int) channel.Channel {
	s.t.Helper()
	return s.await(name, fmt.Sprint("has failed ", times, " times"), func(c channel.Channel) bool { return c.Failures >= times })
}

// news returns a field of each notice in each message that a webhook accepted.
func (r *receiver) news(field string) (messages []string) {
	for _, message := range r.messages() {
		messages = append(messages, gjson.Get(message.text, "notices.#."+field).Raw)
	}
	return messages
}
