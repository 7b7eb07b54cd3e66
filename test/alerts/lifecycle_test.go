package alerts_test

import (
	"context"
	"math"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/tideweir/tideweir/daemon/alert"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/channel"
	"github.com/tideweir/tideweir/test/rig"
)

func TestEveryTypeOfChannelHearsOnceOfAnAlertAndOnceOfItsEnd(t *testing.T) {
	s := start(t)
	receivers := map[channel.Type]*receiver{}
	for _, kind := range allTypes {
		receivers[kind] = s.addChannel(string(kind), kind)
	}
	expect := func(count int, title string) {
		t.Helper()
		s.Advance(channel.GroupInterval + time.Second)
		for kind, r := range receivers {
			shown := s.drained(string(kind))
			require.Len(t, r.messages(), count, kind)
			assert.Contains(t, r.messages()[count-1].text, title, kind)
			assert.True(t, shown.LastDelivery.Delivered && shown.LastError == nil, kind)
		}
	}
	s.defend("1h")
	expect(1, "1 firing (defence)")
	s.defend("2h")
	expect(1, "1 firing (defence)")
	s.standDown()
	expect(2, "1 resolved (defence)")
	s.Advance(3 * time.Hour)
	expect(2, "1 resolved (defence)")
}

func TestAnAlertThatRunsOutIsResolvedToTheChannelsThatWantedIt(t *testing.T) {
	s := start(t)
	r, other := s.addChannel("ops", channel.Webhook, "key_anomaly"), s.addChannel("billing", channel.Webhook, "budget_80")
	s.queueForOps(1)
	late := s.addChannel("late", channel.Webhook)
	s.Advance(channel.GroupWait)
	s.drained("ops")

	s.StopDaemon()
	s.Advance(1000 * time.Hour)
	require.NoError(t, s.StartDaemon())
	s.RunJobs()
	assert.Zero(t, s.channel("billing").Queued+s.channel("late").Queued)
	s.Advance(channel.GroupWait)
	s.drained("ops")
	assert.Equal(t, []string{`["firing"]`, `["resolved"]`}, r.news("state"))
	assert.Empty(t, append(other.requests(), late.requests()...))
}

func TestAlertsCloseTogetherShareAMessage(t *testing.T) {
	s := start(t)
	r := s.addChannel("ops", channel.Webhook, "*", "ping")
	// A one-off that has come out shows that the queue was looked at.
	ping := func(queued int) {
		s.notify(alert.Alert{Kind: "ping"})
		s.await("ops", "has had the ping", func(c channel.Channel) bool { return c.Queued <= queued })
	}
	s.queueForOps(2)
	ping(2)
	s.defend("1h")
	s.Advance(channel.GroupWait)
	s.drained("ops")

	s.standDown()
	s.Advance(2 * channel.GroupWait)
	ping(1)
	s.queueForOps(1)
	s.Advance(channel.GroupInterval)
	s.drained("ops")
	assert.Equal(t, []string{`["notice"]`, `["firing","firing","firing"]`, `["notice"]`, `["resolved","firing"]`}, r.news("state"))
}

func TestAnAlertThatEndsBeforeItIsSentIsOneNotice(t *testing.T) {
	s := start(t)
	r := s.addChannel("ops", channel.Webhook)
	s.defend("1h")
	s.standDown()
	s.Advance(channel.GroupWait)
	s.drained("ops")
	assert.Equal(t, []string{`["resolved"]`}, r.news("state"))
}

func TestAnEndThatComesWhileTheStartIsOnItsWayIsNotLost(t *testing.T) {
	s := start(t)
	r, release := s.addChannel("ops", channel.Webhook), make(chan struct{})
	r.answerWith(func(http.ResponseWriter, *http.Request) { <-release })
	s.defend("1h")
	s.Advance(channel.GroupWait)
	s.await("ops", "is being sent to", func(channel.Channel) bool { return len(r.requests()) == 1 })
	s.standDown()
	r.answerWith(nil)
	close(release)
	s.await("ops", "has a delivery", func(c channel.Channel) bool { return c.LastDelivery != nil })
	s.Advance(channel.GroupInterval)
	s.drained("ops")
	assert.Equal(t, []string{`["resolved"]`}, r.news("state"))
}

func TestAFailedMessageIsRetriedWithBackOffAndThroughARestart(t *testing.T) {
	s := start(t)
	r := s.addChannel("ops", channel.Webhook)
	r.answerWith(reply(500, "the database is away"))
	s.defend("12h")
	s.Advance(channel.GroupWait)
	waits := []int{5, 10, 20, 40, 80, 160, 300, 300}
	shown := s.failed("ops", 1)
	for ; shown.Failures < len(waits); shown = s.failed("ops", shown.Failures+1) {
		assert.Equal(t, time.Duration(waits[shown.Failures-1])*time.Second, shown.RetryAt.Sub(shown.LastError.Time))
		s.SetTime(shown.RetryAt)
	}

	s.StopDaemon()
	r.answerWith(nil)
	require.NoError(t, s.StartDaemon())
	s.SetTime(shown.RetryAt)
	shown = s.drained("ops")
	assert.Zero(t, shown.Failures)
	assert.Equal(t, "HTTP 500 the database is away", shown.LastError.Answer)
	assert.Equal(t, "HTTP 204", shown.LastDelivery.Answer)
	require.Len(t, r.requests(), 9)
	assert.Equal(t, r.requests()[0].Get("Webhook-Id"), r.requests()[8].Get("Webhook-Id"))
	assert.Equal(t, `["defence"]`, r.news("alert.kind")[0])
}

func TestAVendorsRateLimitIsKeptTo(t *testing.T) {
	s := start(t)
	r := s.addChannel("ops", channel.DingTalk, "scale_out")
	r.answerWith(errcode(410100, "too fast"))
	s.notify(alert.Alert{Kind: "scale_out"})
	throttled := s.failed("ops", 1)
	r.answerWith(nil)
	s.Advance(9 * time.Minute)
	s.notify(alert.Alert{Kind: "scale_out"})
	s.Advance(time.Minute)
	first := s.await("ops", "has a delivery", func(c channel.Channel) bool { return c.LastDelivery != nil }).LastDelivery
	assert.GreaterOrEqual(t, first.Time.Sub(throttled.LastError.Time), 10*time.Minute)
	s.Advance(4 * time.Second)
	assert.Greater(t, s.drained("ops").LastDelivery.Time.Sub(first.Time), time.Minute/20)
	assert.Len(t, r.requests(), 3)
}

func TestContentThatIsRefusedDoesNotBlockTheChannel(t *testing.T) {
	s := start(t)
	r := s.addChannel("ops", channel.Webhook, "scale_out")
	r.answerWith(reply(413, "too large"))
	s.notify(alert.Alert{Kind: "scale_out"})
	shown := s.drained("ops")
	assert.Equal(t, 1, shown.Dropped)
	assert.Equal(t, "HTTP 413 too large", shown.LastError.Answer)
	assert.Len(t, r.requests(), 1)
}

func TestAHangingChannelHoldsUpNeitherOthersNorTheDaemon(t *testing.T) {
	s := start(t)
	hanging, healthy := s.addChannel("a", channel.Webhook), s.addChannel("b", channel.Webhook)
	hanging.answerWith(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.defend("1h")
	s.Advance(channel.GroupWait)
	s.drained("b")
	s.await("a", "is being sent to", func(channel.Channel) bool { return len(hanging.requests()) > 0 })
	s.standDown()
	s.Advance(channel.GroupInterval)
	s.drained("b")
	assert.Equal(t, []string{`["firing"]`, `["resolved"]`}, healthy.news("state"))
	assert.Nil(t, s.channel("a").LastError, "its first try has not even timed out")
	assert.Len(t, hanging.requests(), 1)
}

func TestQueuesAreBoundedInLengthAndAge(t *testing.T) {
	s := start(t)
	r := s.addChannel("ops", channel.Webhook, "*", "scale_out")
	r.answerWith(reply(503, ""))
	s.queueForOps(channel.Grouped.Length + 5)
	assert.Equal(t, channel.Backlog{Queued: 1000, Dropped: 5}, s.channel("ops").Backlog)
	s.notify(alert.Alert{Kind: "scale_out"})
	s.Advance(channel.OneOffs.Lifetime)
	assert.Equal(t, channel.Backlog{Queued: 1000, Dropped: 6}, s.channel("ops").Backlog)

	r.answerWith(nil)
	s.await("ops", "works again", func(c channel.Channel) bool { return s.test("ops").Delivered && c.Queued == 0 })
	var subjects []string
	for _, message := range r.messages() {
		for _, subject := range gjson.Get(message.text, `notices.#(state=="firing")#.alert.subject`).Array() {
			subjects = append(subjects, subject.Str)
		}
	}
	require.Len(t, subjects, 1000)
	assert.Equal(t, "key_0005", subjects[0], "the oldest were dropped")

	r.answerWith(reply(503, ""))
	s.queueForOps(1)
	s.Advance(channel.Grouped.Lifetime)
	assert.Equal(t, channel.Backlog{Dropped: 7}, s.channel("ops").Backlog)
}

func TestAOneOffGoesAtOnceAndOnlyToChannelsThatNameIt(t *testing.T) {
	s := start(t)
	scaler, people := s.addChannel("scaler", channel.Webhook, "scale_out", "scale_in"), s.addChannel("people", channel.Webhook)
	s.notify(alert.Alert{Kind: "scale_out", Details: rig.Object{"desired": 4}})
	assert.Zero(t, s.channel("people").Queued)
	s.drained("scaler")
	assert.Equal(t, []string{`[{"desired":4}]`}, scaler.news("alert.details"))

	scaler.answerWith(reply(503, ""))
	s.notify(alert.Alert{Kind: "scale_in"})
	for failures := range 3 {
		s.SetTime(s.failed("scaler", failures+1).RetryAt)
	}
	retry := s.failed("scaler", 4).RetryAt
	scaler.answerWith(nil)
	s.notify(alert.Alert{Kind: "scale_out"})
	assert.True(t, s.drained("scaler").LastDelivery.Time.Before(retry), "news does not wait for the back-off")

	s.Advance(time.Hour)
	assert.Zero(t, s.channel("scaler").Queued, "it has no end")
	assert.Equal(t, []string{`["scale_out"]`, `["scale_in"]`, `["scale_out"]`}, scaler.news("alert.kind"))
	assert.Empty(t, people.requests())
	assert.Empty(t, rig.Call[api.List[api.AlertState]](s.Stack, http.MethodGet, "/alerts", nil).Items)
	assert.ErrorContains(t, s.Daemon.Control().Notify(context.Background(), alert.Alert{Kind: "scale_out", Details: math.NaN()}), "NaN")
}
