package traffic_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/accesslog"
	"github.com/tideweir/tideweir/test/traffic"
)

func shortScene(seed uint64, attacks ...traffic.Attack) traffic.Scene {
	return traffic.NewShop(seed).Scene(traffic.Script{Name: "short", Setting: traffic.Sale, Attacks: attacks, Calm: time.Minute, Length: 30 * time.Second})
}

func TestTheSeedDecidesTheTraffic(t *testing.T) {
	first := shortScene(1, traffic.Attacks[0]).Requests
	assert.True(t, slices.Equal(first, shortScene(1, traffic.Attacks[0]).Requests))
	assert.False(t, slices.Equal(first, shortScene(2, traffic.Attacks[0]).Requests))
}

func TestEveryKindOfUserAppears(t *testing.T) {
	seen := map[traffic.Label]bool{}
	for _, r := range slices.Concat(shortScene(1).Requests, traffic.NewShop(1).History(traffic.Day.Start(), 1)) {
		seen[r.Label] = true
	}
	for _, label := range traffic.Users {
		assert.True(t, seen[label], label)
	}
	assert.False(t, seen[traffic.Attacker])
}

func TestAttackersWaitForTheOnsetAndShareOnlyTheOfficesAddress(t *testing.T) {
	scene := shortScene(3, traffic.Attacks...)
	users, sent := map[netip.Addr]traffic.Label{}, map[string]int{}
	for _, r := range scene.Requests {
		if r.Label != traffic.Attacker {
			users[r.Client] = r.Label
		}
	}
	for _, r := range scene.Requests {
		if r.Label != traffic.Attacker {
			continue
		}
		sent[r.Attack]++
		var neighbour traffic.Label
		if strings.HasPrefix(r.Attack, "office/") {
			neighbour = traffic.Office
		}
		require.Equal(t, neighbour, users[r.Client], r.Attack)
		require.False(t, r.Time.Before(scene.Onset), r.Attack)
	}
	assert.Len(t, sent, len(traffic.Attacks))
}

func TestTheLogReadsBackLineForLine(t *testing.T) {
	requests := shortScene(1, traffic.Attacks[1]).Requests
	var log strings.Builder
	require.NoError(t, traffic.WriteLog(&log, requests))
	reader, err := accesslog.NewReader(strings.NewReader(log.String()), "combined")
	require.NoError(t, err)
	lines := 0
	for e := range reader.Entries() {
		r := requests[lines]
		require.Equal(t,
			[]any{r.Time.Unix(), r.Client, r.Method, r.Path, r.Status, r.Referer, r.Agent},
			[]any{e.Time.Unix(), e.Addr, e.Method, strings.TrimSuffix(e.Path+"?"+e.Query, "?"), e.Status, e.Referer, e.UserAgent})
		lines++
	}
	assert.Equal(t, len(requests), lines)
}
