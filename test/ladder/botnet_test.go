package ladder_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

const bots = 100

func host(n int) string { return traffic.Address(n * 257).String() }

func botnets(s *rig.Stack) []botnet.Botnet {
	return rig.Call[api.List[botnet.Botnet]](s, http.MethodGet, "/botnets", nil).Items
}

// raided returns a site with some real visitors, on which every bot has asked for a page each 2 seconds until found.
func raided(t *testing.T, agent string) (s *rig.Stack, node *rig.Node, people []*visitor, round func() statuses) {
	t.Helper()
	s, node = start(t, "posture: {enabled: false}")
	for i := range 10 {
		people = append(people, browser(host(400+i)))
		require.Equal(t, 200, people[i].open(node, "/search?q=hat"))
	}
	round = func() statuses {
		got := statuses{}
		for i := range bots {
			got[script(host(i), agent).get(node, fmt.Sprint("/search?q=", i)).Status]++
		}
		s.Advance(2 * time.Second)
		return got
	}
	s.Advance(20 * time.Second)
	for rounds := 0; len(botnets(s)) == 0; rounds++ {
		require.Less(t, rounds, 10)
		round()
		s.AwaitRequests(2*len(people) + (rounds+1)*bots)
		s.Settle()
	}
	return s, node, people, round
}

func TestABotnetWithABrowsersFingerprintIsChallengedNewMembersAtOnceAndNeverBanned(t *testing.T) {
	t.Parallel()
	s, node, people, round := raided(t, firefox)
	assert.Equal(t, 403, script(host(300), firefox).get(node, "/search?q=new").Status)
	assert.Equal(t, 200, script(host(301), firefox).get(node, "/about").Status, "another page")
	for _, person := range people {
		person.referer = ""
		assert.Equal(t, 200, person.get(node, "/search?q=shoes").Status, "one who was here before")
	}
	newcomer := browser(host(302))
	page := newcomer.get(node, "/search?q=coat")
	require.Equal(t, 303, newcomer.get(node, rig.Answering("/search?q=coat", rig.SolveWork(t, page))).Status)
	assert.Equal(t, 200, newcomer.open(node, "/search?q=coat"))

	for range 3 {
		assert.Equal(t, statuses{403: bots}, round())
		s.Advance(25 * time.Second)
	}
	s.Settle()
	assert.Equal(t, 403, script(host(7), firefox).get(node, "/about").Status, "a member, whatever it asks for")
	assert.Empty(t, bans(s))
	found := botnets(s)[0]
	assert.Contains(t, found.Reason, "pose as browsers but fetch no assets")
	assert.Equal(t, "challenge", found.Signatures[0].Action)
	assert.GreaterOrEqual(t, rig.Call[api.List[risk.Report]](s, http.MethodGet, "/clients?botnet="+found.ID, nil).Total, bots)
	assert.Contains(t, why(s, host(7)).Decisions[0].Reason, found.ID)
	assert.Equal(t, "botnet", rig.Call[api.List[api.AlertState]](s, http.MethodGet, "/alerts", nil).Items[0].Kind)

	s.Advance(4 * time.Minute)
	s.Advance(4 * time.Minute)
	assert.Empty(t, botnets(s))
	assert.Equal(t, 200, script(host(303), firefox).get(node, "/search?q=new").Status)
}

func TestAFingerprintThatOnlyABotnetHasIsBannedUntilAnAdminReleasesIt(t *testing.T) {
	t.Parallel()
	const agent = "stress-tool/1.0"
	s, node, _, round := raided(t, agent)
	assert.Equal(t, 429, script(host(300), agent).get(node, "/search?q=new").Status)
	for range 3 {
		assert.Zero(t, round()[200])
		s.Advance(20 * time.Second)
	}
	newcomer := 300
	rig.Eventually(t, "a new member is banned, once the daemon has read the last round", func() bool {
		s.Settle()
		newcomer++
		return script(host(newcomer), agent).get(node, "/search?q=new").Status == http.StatusForbidden
	})

	s.Do(http.MethodDelete, "/botnets/"+botnets(s)[0].ID, nil)
	s.Sync()
	for range 5 {
		assert.Equal(t, statuses{200: bots}, round())
	}
	assert.Empty(t, botnets(s))
	assert.Equal(t, 404, s.Refused(http.MethodDelete, "/botnets/none", nil).Status)
}
