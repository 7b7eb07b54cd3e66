package ladder_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/replay"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

// These tests take minutes of traffic, so they run on a replay's clock.

const shopPolicy = `
periods: []
routes:
  - {name: pay, prefix: /pay, sensitive: true}
  - {name: feed, prefix: /feed, limit: {rate: 5/s}}
  - {name: lenient, prefix: /lenient, risk: {weights: {errors: 0}}}`

// stream is one client's requests at an even rate. A path that ends in a slash gets the request's number.
type stream struct {
	agent, path, referer string
	status               int
	perSecond            float64
	from, to             time.Duration
	client               string
}

func (s stream) requests() (requests []replay.Request) {
	for n, at := 0, s.from; at < s.to; n, at = n+1, at+time.Duration(float64(time.Second)/s.perSecond) {
		r := replay.Request{
			Time: rig.Epoch.Add(at), Address: netip.MustParseAddr(mallory), Method: http.MethodGet, Path: s.path,
			Status: max(s.status, 200), UserAgent: s.agent, Referer: s.referer,
		}
		if s.client != "" {
			r.Address = netip.MustParseAddr(s.client)
		}
		if len(r.Path) > 1 && strings.HasSuffix(r.Path, "/") {
			r.Path += fmt.Sprint(n)
		}
		requests = append(requests, r)
	}
	return requests
}

// visitors come every few seconds from a few minutes before the epoch, and load a page with an asset.
func visitors(until time.Duration) (requests []replay.Request) {
	random := rand.New(rand.NewPCG(1, 2))
	for at := -4 * time.Minute; at < until; at += 3 * time.Second {
		address, referer := traffic.Address(random.IntN(1<<17)), ""
		for i, path := range []string{"/", "/site.css", fmt.Sprint("/item/", random.IntN(99)), "/item.png"} {
			requests = append(requests, replay.Request{
				Time: rig.Epoch.Add(at + time.Duration(i)*600*time.Millisecond), Address: address, Method: http.MethodGet, Path: path,
				Status: 200, UserAgent: firefox, Referer: referer,
			})
			referer = "http://site.example/"
		}
	}
	return requests
}

// firsts returns when the streams first met each action, and requires that no visitor met any.
func firsts(t *testing.T, source string, streams ...stream) map[string]time.Duration {
	t.Helper()
	p, err := policy.Parse([]byte(source))
	require.NoError(t, err)
	requests := visitors(streams[len(streams)-1].to)
	for _, s := range streams {
		requests = append(requests, s.requests()...)
	}
	slices.SortStableFunc(requests, func(a, b replay.Request) int { return a.Time.Compare(b.Time) })
	fleet, err := replay.NewFleet(replay.Setup{Policy: p}, requests[0].Time)
	require.NoError(t, err)
	defer fleet.Close()
	first := map[string]time.Duration{}
	for _, r := range requests {
		outcome, err := fleet.Serve(r)
		require.NoError(t, err)
		if _, met := first[outcome.Action()]; !met && outcome.Action() != "allow" {
			require.False(t, netip.MustParsePrefix("198.18.0.0/15").Contains(r.Address), "a visitor met %s", outcome.Action())
			first[outcome.Action()] = r.Time.Sub(rig.Epoch)
		}
	}
	return first
}

func TestHonestProgramsAndOpenTabsAreNotOnTheLadder(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]stream{
		"a steady API client":          {agent: curl, path: "/api/items/", perSecond: 25},
		"one that asks for one thing":  {agent: curl, path: "/api/price", perSecond: 20},
		"a bulk download":              {agent: "Wget/1.21", path: "/item/", perSecond: 20},
		"a monitor":                    {agent: curl, path: "/", perSecond: 1},
		"a tab that polls":             {agent: firefox, path: "/api/status", referer: "http://site.example/", perSecond: 1},
		"a steady sensitive client":    {agent: curl, path: "/pay/", perSecond: 2},
		"errors that the route allows": {agent: curl, path: "/lenient/", status: 404, perSecond: 2},
	} {
		s.to = 3 * time.Minute
		assert.Empty(t, firsts(t, shopPolicy, s), name)
	}
}

func TestAttacksThatNoLimitStopsAreChallengedWithinSeconds(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]stream{
		"pages without their assets": {agent: firefox, path: "/item/", referer: "http://site.example/", perSecond: 3},
		"a tool on one page":         {agent: curl, path: "/item/7", perSecond: 8},
		"a pulse at one URL":         {agent: curl, path: "/feed", perSecond: 60, to: 4 * time.Second},
		"random URLs":                {agent: curl, path: "/x/", status: 404, perSecond: 2},
	} {
		s.to = cmp.Or(s.to, time.Minute)
		// A second look, since an empty bucket hides the rung.
		again := s
		again.from, again.to = s.to+time.Second, s.to+1100*time.Millisecond
		first := firsts(t, shopPolicy, s, again)
		stopped := cmp.Or(first["challenge"], first["captcha"])
		assert.Positive(t, stopped, name)
		assert.Less(t, stopped, 10*time.Second, name)
	}
}

func TestThreeTimesItsOwnRateOnASensitiveRouteIsAnAttackAndTwiceIsNot(t *testing.T) {
	t.Parallel()
	usual := stream{agent: curl, path: "/pay/", perSecond: 0.2, to: 10 * time.Minute}
	faster := func(times float64) stream {
		return stream{agent: curl, path: "/pay/", perSecond: times * usual.perSecond, from: usual.to, to: usual.to + 2*time.Minute}
	}
	assert.Empty(t, firsts(t, shopPolicy, usual, faster(2)))
	first := firsts(t, shopPolicy, usual, faster(3))
	require.Contains(t, first, "captcha")
	assert.InDelta(t, 50, (first["captcha"] - usual.to).Seconds(), 10)
}

func TestNotSlowingDownUnderDegradedServiceRaisesTheScore(t *testing.T) {
	t.Parallel()
	fast := stream{agent: curl, path: "/feed/", perSecond: 11, to: 90 * time.Second}
	first := firsts(t, "auto_ban: {enabled: false}"+shopPolicy, fast)
	assert.InDelta(t, 5, first["degrade"].Seconds(), 2)
	assert.InDelta(t, 30, first["challenge"].Seconds(), 15)

	fast.to = 10 * time.Second
	slower := stream{agent: curl, path: "/feed/", perSecond: 3, from: fast.to, to: 90 * time.Second}
	first = firsts(t, shopPolicy, fast, slower)
	assert.Contains(t, first, "degrade")
	assert.NotContains(t, first, "challenge")
}

func TestCutoffsTightenInDefence(t *testing.T) {
	t.Parallel()
	s, node := start(t, guessing("40"))
	v := browser(mallory)
	climb(t, s, node, v, "throttle")
	s.Do(http.MethodPut, "/posture", rig.Object{"level": "defence", "duration": "1h"})
	s.Sync()
	s.Advance(time.Second)
	v.get(node, "/login")
	awaitRung(t, s, mallory, "challenge")
}

func TestAFleetOfOneProgramIsNoBotnet(t *testing.T) {
	t.Parallel()
	var fleet []stream
	for i := range 200 {
		// Half are there from the start, and the rest join at once.
		from := time.Duration(i/100)*5*time.Minute - 4*time.Minute + time.Duration(i)*20*time.Millisecond
		fleet = append(fleet, stream{agent: "ShopApp/3.1", path: "/api/score", perSecond: 0.25, from: from, to: 2 * time.Minute, client: fmt.Sprintf("100.64.%d.1", i)})
	}
	assert.Empty(t, firsts(t, shopPolicy, fleet...))
}

func TestAClientThatWasTakenForABotIsLetGoOnceItLoadsAPage(t *testing.T) {
	t.Parallel()
	s, node := start(t, "")
	for i := range 10 {
		require.Equal(t, 200, browser(host(i)).open(node, "/"))
	}
	s.AwaitRequests(20)
	v := script(office, firefox)
	v.statuses(node, "/item/1", 25)
	rig.Eventually(t, "it is held back", func() bool { return v.get(node, "/item/1").Status == 403 })

	s.Advance(100 * time.Second)
	assert.Equal(t, 403, v.get(node, "/item/2").Status)
	v.referer = "http://site.example/"
	require.Equal(t, 200, v.get(node, "/site.css").Status)
	awaitRung(t, s, office, "allow")
	assert.Equal(t, 200, v.get(node, "/item/2").Status)
}
