// Package sitelog_test replays a real site's log. It takes a whole minute, so it runs beside the other tests.
package sitelog_test

import (
	"bytes"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const flooder = "203.0.113.9"

// Not daemon/accesslog, which normalises the path and skips the one line that is cut short.
var logLine = regexp.MustCompile(`(?m)^(\S+) .*?:(\d\d) \+0000\] "(\S+) (\S+) [^"]*" \S+ \S+ "([^"]*)" "([^"\n]*)`)

type entry struct {
	second                                     int
	client, method, target, referer, userAgent string
}

func readLog(t *testing.T) (entries []entry) {
	t.Helper()
	log, err := os.ReadFile(rig.Data(t, "site_access.log"))
	require.NoError(t, err)
	for _, fields := range logLine.FindAllStringSubmatch(string(log), -1) {
		second, _ := strconv.Atoi(fields[2])
		entries = append(entries, entry{second, fields[1], fields[3], fields[4], fields[5], fields[6]})
	}
	require.Equal(t, bytes.Count(log, []byte("\n")), len(entries), "every line is read")
	slices.SortStableFunc(entries, func(a, b entry) int { return a.second - b.second })
	return entries
}

// replay lays all of the log's minutes over one, each request at its own second. That keeps every visit's
// pace, and is harsher than the original: a visitor who came back hours later now comes twice at once.
func replay(t *testing.T, node *rig.Node, entries []entry) {
	var sending sync.WaitGroup
	began, connections := time.Now(), make(chan struct{}, 32)
	for _, e := range entries {
		time.Sleep(time.Until(began.Add(time.Duration(e.second) * time.Second)))
		connections <- struct{}{}
		sending.Go(func() {
			defer func() { <-connections }()
			request := node.Request(e.client, e.method, e.target, "")
			request.Header.Set("User-Agent", e.userAgent)
			request.Header.Set("Referer", e.referer)
			assert.Equal(t, http.StatusOK, node.Send(request).Status, e)
		})
	}
	sending.Wait()
	t.Logf("sent %d requests in %s", len(entries), time.Since(began))
}

func TestEveryRealRequestPassesWhileAFlooderIsLimitedBannedAndLetBack(t *testing.T) {
	t.Parallel()
	entries := readLog(t)
	for name, afterEpoch := range map[string]time.Duration{"evening": 0, "night": 9 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := rig.Start(t, `{}`)
			node := s.Nginx(rig.Conf{})
			s.Advance(afterEpoch)
			var visitors sync.WaitGroup
			visitors.Go(func() { replay(t, node, entries) })
			defer visitors.Wait()

			began, counts := time.Now(), map[int]int{}
			for sent := 0; counts[http.StatusForbidden] == 0; sent++ {
				require.Less(t, sent, 20000, "never banned: %v", counts)
				time.Sleep(time.Until(began.Add(time.Duration(sent) * 2 * time.Millisecond)))
				counts[node.Get(flooder, "/").Status]++
			}
			t.Logf("at up to 500 a second, the flooder was banned after %s: %v", time.Since(began), counts)
			assert.Positive(t, counts[http.StatusTooManyRequests])

			ban := rig.Call[api.List[verdict.Verdict]](s, http.MethodGet, "/bans", nil).Items[0]
			s.SetTime(ban.Expires.Add(time.Second))
			rig.Eventually(t, "the flooder is let back", func() bool {
				time.Sleep(100 * time.Millisecond)
				return node.Get(flooder, "/").Status == http.StatusOK
			})
			visitors.Wait()
			assert.EqualValues(t, 1, s.Metric("tideweir_automatic_bans_total"))
		})
	}
}
