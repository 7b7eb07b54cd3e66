package bench_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/detection"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

// liveAttacks run together, one of each kind that comes by day.
var liveAttacks = []string{
	"flooder/browser", "botnet/sequence", "pulses/tool", "guessing/tool", "spread-guessing/pool", "random-urls/tool", "ipv6/in-56", "office/browser",
}

const (
	// wantedStatus tells the shop what to answer, and servedInFull marks an answer that is its own and not degraded.
	wantedStatus = "X-Shop-Status"
	servedInFull = "X-Shop-Served"
	mostInFlight = 128
)

func serveShop(w http.ResponseWriter, r *http.Request) {
	maps.Copy(w.Header(), traffic.ReplyHeader(r.URL.Path))
	w.Header().Set(servedInFull, strconv.FormatBool(r.Header.Get("X-Tideweir-Degrade") == ""))
	status, _ := strconv.Atoi(r.Header.Get(wantedStatus))
	w.WriteHeader(status)
}

// stage sends generated requests to a node. Only real browsers keep cookies, and nobody solves a challenge.
type stage struct {
	b    *testing.B
	node *rig.Node
	jars map[int]http.CookieJar
}

func (s stage) send(r traffic.Request) (stopped bool) {
	request := s.node.Request(r.Client.String(), r.Method, r.Path, "")
	request.Host = strings.TrimPrefix(traffic.Origin, "https://")
	maps.Copy(request.Header, r.Header())
	request.Header.Set(wantedStatus, strconv.Itoa(r.Status))
	jar := s.jars[r.Browser]
	if jar != nil {
		for _, cookie := range jar.Cookies(request.URL) {
			request.AddCookie(cookie)
		}
	}
	reply := s.node.Send(request)
	if jar != nil {
		jar.SetCookies(request.URL, (&http.Response{Header: reply.Header}).Cookies())
	}
	served := reply.Header.Get(servedInFull)
	if served == "" && reply.Status != http.StatusForbidden && reply.Status != http.StatusTooManyRequests {
		s.b.Errorf("%s %s: %d is neither the shop's answer nor a refusal", r.Method, r.Path, reply.Status)
	}
	return served != "true"
}

// introduce gives each browser a jar. Those of the office, and those in the middle of a visit as the scene opens,
// have been here before: they fetch a page now, for whatever cookies that brings.
func (s stage) introduce(requests []traffic.Request) {
	for _, r := range requests {
		if r.Browser == 0 || s.jars[r.Browser] != nil {
			continue
		}
		jar, err := cookiejar.New(nil)
		require.NoError(s.b, err)
		s.jars[r.Browser] = jar
		if r.Label == traffic.Office || strings.HasPrefix(r.Referer, traffic.Origin) {
			r.Method, r.Path, r.Status, r.Referer = http.MethodGet, "/", http.StatusOK, ""
			s.send(r)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// play sends requests at their own pace, and also returns how far it fell behind that at worst.
func (s stage) play(requests []traffic.Request) (stopped []bool, lag time.Duration) {
	stopped = make([]bool, len(requests))
	began, slots := time.Now(), make(chan struct{}, mostInFlight)
	var sending sync.WaitGroup
	for i, r := range requests {
		due := began.Add(r.Time.Sub(requests[0].Time))
		time.Sleep(time.Until(due))
		slots <- struct{}{}
		lag = max(lag, time.Since(due))
		sending.Go(func() {
			stopped[i] = s.send(r)
			<-slots
		})
	}
	sending.Wait()
	return stopped, lag
}

func BenchmarkDetectionLive(b *testing.B) {
	attacks := slices.DeleteFunc(slices.Clone(traffic.Attacks), func(a traffic.Attack) bool { return !slices.Contains(liveAttacks, a.Name) })
	require.Len(b, attacks, len(liveAttacks))
	shop, start := seededShop(b), traffic.Day.Start()
	scene := shop.Scene(traffic.Script{Name: "live", Setting: traffic.Day, Attacks: attacks, Calm: 15 * time.Second, Length: time.Minute})

	upstream := httptest.NewServer(http.HandlerFunc(serveShop))
	b.Cleanup(upstream.Close)
	s := rig.Start(b, traffic.ShopPolicy)
	s.SetTime(start.Add(-10 * time.Minute))
	folder := detection.NewFolder(b, b.TempDir())
	history := folder.WriteHistory(shop, traffic.Day, historyDays)
	command(b, s, "learn", history)
	live := stage{b, s.Nginx(rig.Conf{
		HTTP:   fmt.Sprintf("upstream shop { server %s max_fails=0; keepalive %d; }", upstream.Listener.Addr(), mostInFlight),
		Server: "location / { include BUNDLE/guard.conf; proxy_http_version 1.1; proxy_pass http://shop; }",
	}), map[int]http.CookieJar{}}
	live.introduce(scene.Requests)
	s.SetTime(start)
	stopped, lag := live.play(scene.Requests)

	var nginx, replayed, fixed scorecard
	nginx.add(scene, stopped)
	nginx.print(fmt.Sprintf("Tideweir in Nginx, with a week of history: all the attacks at once, for %.0f s; sent at most %.1f s late", scene.Length.Seconds(), lag.Seconds()))
	folder.WriteScene(scene)
	replayed.add(scene, folder.Replay(scene, history))
	replayed.print("The same traffic in replay, which sees no cookies and few headers")
	buckets := sortIntoBuckets(b, scene)
	limits := detection.BestFixedLimits([]detection.Buckets{buckets})
	fixed.add(scene, buckets.Stopped(limits))
	fixed.print(fixedLimitsTitle(limits))
	printScorecardKey()
	fmt.Println("The targets are for attacks of ten minutes; in one minute, the time to detect weighs ten times as much.")
}
