package tides_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

// replayed returns the action for each line of a log, and what the command printed.
func replayed(t *testing.T, policy, log string, flags ...string) (actions []string, printed string) {
	t.Helper()
	decisions := filepath.Join(t.TempDir(), "decisions")
	printed = run(t, nil, append([]string{"replay", "--policy", file(t, policy), "--decisions", decisions, log}, flags...)...).stdout
	content, err := os.ReadFile(decisions)
	require.NoError(t, err)
	for text := range strings.Lines(string(content)) {
		var line struct {
			Line   int
			Action string
		}
		require.NoError(t, json.Unmarshal([]byte(text), &line))
		actions = append(actions, line.Action)
		require.Len(t, actions, line.Line)
	}
	return actions, printed
}

func TestReplayAgreesWithNginxOnItsOwnLog(t *testing.T) {
	t.Parallel()
	const policy = `
periods: []
allow: [192.0.2.0/24]
auto_ban: {sustain: 3s}
routes:
  - {name: export, prefix: /export, limit: {rate: 1/m, burst: 3}}
  - {name: hooks, prefix: /hooks, exempt: true}
  - {name: api, prefix: /api/, limit: {rate: 10/s, burst: 45}}`
	const format = `$msec $remote_addr "$request" $status`
	node := rig.Start(t, policy).Nginx(rig.Conf{HTTP: "log_format timed '" + format + "';", Server: "access_log FOLDER/access.log timed;" + rig.UsualServer})

	start, length := today.Add(15*time.Hour), 8*time.Second
	visitors := traffic.Site{Seed: 4, Peak: 150}.Between(start, start.Add(length))
	for visitors[len(visitors)-1].Time.After(start.Add(length)) {
		visitors = visitors[:len(visitors)-1]
	}
	requests := traffic.Merge(visitors,
		traffic.Flood("203.0.113.1", "/api/search", start, length, 100),
		traffic.Flood("203.0.113.2", "/api/search", start, length, 20),
		traffic.Flood("2001:db8::7", "/export", start, length, 2),
		traffic.Flood("192.0.2.9", "/export", start, length, 5),
		traffic.Flood("203.0.113.3", "/hooks", start, length, 20))
	play(node, requests)
	log, lines := filepath.Join(node.Dir, "access.log"), []string(nil)
	rig.Eventually(t, "every request is logged", func() bool {
		content, _ := os.ReadFile(log)
		lines = strings.Split(strings.TrimSpace(string(content)), "\n")
		return len(lines) > len(requests) // the rig makes one of its own
	})

	actions, _ := replayed(t, policy, log, "--format", format)
	require.Len(t, actions, len(lines))
	inNginx, inReplay, same := map[string]map[string]int{}, map[string]map[string]int{}, 0
	for i, line := range lines {
		fields := strings.Fields(line)
		client, action := fields[1], map[string]string{"200": "allow", "429": "throttle", "403": "ban"}[fields[len(fields)-1]]
		if inNginx[client] == nil {
			inNginx[client], inReplay[client] = map[string]int{}, map[string]int{}
		}
		inNginx[client][action]++
		if actions[i] == "observe" || actions[i] == "degrade" {
			actions[i] = "allow" // the status does not show these
		}
		if inReplay[client][actions[i]]++; action == actions[i] {
			same++
		}
	}
	t.Logf("%d of %d lines agree; the flooder: Nginx %v, replay %v", same, len(lines), inNginx["203.0.113.1"], inReplay["203.0.113.1"])
	// A log has the end of each request, not its start, and a live ban takes a moment to arrive.
	for client, want := range inNginx {
		switch got := inReplay[client]; client {
		case "203.0.113.1", "203.0.113.2":
			assert.InEpsilon(t, want["allow"], got["allow"], 0.1, client)
			assert.Equal(t, want["ban"] > 0, got["ban"] > 0, client)
		default:
			assert.Equal(t, want, got, client)
		}
	}
	assert.Positive(t, inNginx["203.0.113.1"]["ban"])
	assert.Positive(t, inNginx["203.0.113.2"]["throttle"])
}

func TestReplayWithAHistoryStopsTheNightFlooderAndNobodyElse(t *testing.T) {
	t.Parallel()
	flooder := traffic.Flood("203.0.113.9", "/item/1", night, 10*time.Minute, 40)
	sale := afternoon.Add(-30 * time.Minute)
	requests := traffic.Merge(
		traffic.Site{Seed: 5, Peak: shop.Peak}.Between(today.Add(day), today.Add(2*day)), flooder,
		traffic.Site{Seed: 6, Peak: 4 * shop.Peak}.Between(sale, sale.Add(time.Hour)))
	promos, _ := json.Marshal(rig.Object{"items": []rig.Object{{"id": "sale", "start": sale, "end": sale.Add(time.Hour), "multiplier": 5}}})
	actions, printed := replayed(t, "mode: shadow", logFile(t, requests), "--history", logFile(t, pastWeek()), "--promos", file(t, string(promos)))

	stopped := map[bool]int{}
	for i, r := range requests {
		if actions[i] != "allow" {
			stopped[r.Client == flooder[0].Client]++
		}
	}
	t.Logf("stopped %d of the flooder's %d requests, and %d of %d others", stopped[true], len(flooder), stopped[false], len(requests)-len(flooder))
	assert.Zero(t, stopped[false])
	assert.Greater(t, stopped[true], len(flooder)*95/100)
	assert.Regexp(t, `2027-03-11 03:00:\d\d .*203.0.113.9 +ban +default .*automatic, for 5m: risk 100: assets`, printed)
	assert.Contains(t, printed, "automatic, for 10m")
	assert.Contains(t, printed, "learned from")
}

func TestReplaySpreadsTheRequestsOfAWholeSecond(t *testing.T) {
	t.Parallel()
	actions, _ := replayed(t, "periods: []\nroutes: [{name: api, limit: {rate: 25/s, burst: 2}}]",
		logFile(t, traffic.Flood("203.0.113.9", "/", today, 30*time.Second, 20)))
	assert.NotContains(t, actions, "throttle")
}

func TestReplayPrintsTheDifferenceBetweenTwoPolicies(t *testing.T) {
	t.Parallel()
	limit := func(burst int) string {
		return fmt.Sprintf("periods: []\nroutes: [{name: api, limit: {rate: 1/d, burst: %d}}]", burst)
	}
	log := logFile(t, traffic.Flood("203.0.113.1", "/", today, 10*time.Second, 1), traffic.Flood("203.0.113.2", "/", today, 2*time.Second, 1))
	_, printed := replayed(t, limit(8), log, "--against", file(t, limit(3)))
	assert.Regexp(t, `\n203.0.113.1 +2 +7\n$`, printed)
}

func TestBacktestLearnsEachLimitFromEarlierRowsOnly(t *testing.T) {
	t.Parallel()
	var series strings.Builder
	for at := today; at.Before(today.Add(4 * day)); at = at.Add(time.Hour) {
		fmt.Fprintf(&series, "%s,%d\n", at.Format(time.DateTime), 1000+100*at.Hour())
	}
	backtest := func(last int) [][]string {
		rows, err := csv.NewReader(strings.NewReader(run(t, nil, "backtest", file(t, fmt.Sprintf("timestamp,value\n%s2027-03-14 00:00:00,%d\n", &series, last))).stdout)).ReadAll()
		require.NoError(t, err)
		return rows
	}
	rows := backtest(1000)
	assert.Equal(t, [][]string{{"timestamp", "value", "limit"}, {"2027-03-10 00:00:00", "1000", ""}}, rows[:2])
	last := len(rows) - 1
	limit, err := strconv.ParseFloat(rows[last][2], 64)
	require.NoError(t, err)
	assert.Greater(t, limit, 1000.0)
	assert.Equal(t, rows[last][2], backtest(900_000)[last][2])
}

func TestASteadyAPIClientIsNotRefusedOnceLimitsAreLearned(t *testing.T) {
	t.Parallel()
	partner := func(from time.Time) []traffic.Request {
		return traffic.Flood("203.0.113.5", "/api/feed", from.Add(7*time.Hour), 10*time.Minute, 20)
	}
	history := logFile(t, pastWeek(), partner(today.Add(-day)), partner(today.Add(-2*day)), partner(today.Add(-5*day)), partner(today.Add(-6*day)))
	_, printed := replayed(t, "{}", logFile(t, partner(today)), "--history", history)
	assert.Contains(t, printed, "clients stopped: 0")
}

func TestReplayRefusesALogWhoseTimeGoesBack(t *testing.T) {
	t.Parallel()
	log := func(from time.Time) string {
		return logText(t, traffic.Flood("203.0.113.5", "/", from, 5*time.Hour, 1))
	}
	out := try(t, nil, log(today)+log(today.Add(-day)), "replay", "--policy", file(t, "{}"), "-")
	require.Error(t, out.err, out.stdout)
	assert.Regexp(t, `goes back from 2027-03-10T04:59:59Z at line 18000 to 2027-03-09T00:00:00Z at line 18001`, out.stderr)
}

func TestDecisionsNameTheLinesOfAnUntidyLog(t *testing.T) {
	t.Parallel()
	lines := strings.SplitAfter(logText(t, traffic.Flood("203.0.113.5", "/", today, 3*time.Second, 1)), "\n")
	log := lines[2] + "\nhalf a line\n" + lines[0] + strings.Replace(lines[1], "GET / HTTP/1.1", "-", 1) + lines[1]
	decisions := filepath.Join(t.TempDir(), "decisions")
	out := run(t, nil, "replay", "--policy", file(t, "periods: []\nroutes: [{name: api, limit: {rate: 1/d, burst: 2}}]"), "--decisions", decisions, file(t, log))
	content, err := os.ReadFile(decisions)
	require.NoError(t, err)
	assert.Equal(t, `{"line": 1, "action": "throttle"}
{"line": 4, "action": "allow"}
{"line": 6, "action": "allow"}
`, string(content))
	assert.Contains(t, out.stderr, "1 unreadable lines")
	assert.Contains(t, out.stderr, "1 lines are left out")
}

func TestReplayReadsTheDaemonsPromosAndRefusesMistypedOnes(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, "{}")
	run(t, s, "promos", "add", "drop", "--cron", "0 0 * * *", "--duration", "1h", "--multiplier", "3")
	promos, log := run(t, s, "promos", "--json").stdout, logFile(t, traffic.Flood("203.0.113.5", "/", today, time.Second, 9))
	const policy = "periods: []\nroutes: [{name: api, limit: {rate: 1/d, burst: 2}}]"
	_, printed := replayed(t, policy, log, "--promos", file(t, "\ufeff"+promos))
	assert.Contains(t, printed, "6 allowed")

	for cause, mistyped := range map[string]string{
		`unknown field "route"`: strings.Replace(promos, `"cron"`, `"route": "api", "cron"`, 1),
		"promo 1 has no id":     strings.Replace(promos, `"drop"`, `""`, 1),
	} {
		assert.Contains(t, try(t, nil, "", "replay", "--policy", file(t, policy), "--promos", file(t, mistyped), log).stderr, cause)
	}
}

func TestReplaySaysWhyAHistoryIsOfNoUse(t *testing.T) {
	t.Parallel()
	log := func(from time.Time) string {
		return logFile(t, traffic.Flood("203.0.113.5", "/", from, time.Minute, 1))
	}
	policy := file(t, "{}")
	for history, cause := range map[string]string{log(today): "8 weeks before", log(today.Add(-70 * day)): "8 weeks before", "-": "standard input twice"} {
		assert.Contains(t, try(t, nil, "", "replay", "--policy", policy, "--against", policy, "--history", history, log(today)).stderr, cause)
	}
}
