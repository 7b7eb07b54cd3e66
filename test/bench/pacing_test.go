package bench_test

import (
	"cmp"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
	"github.com/tideweir/tideweir/test/traffic"
)

// The backend of these benchmarks serves poolCapacity requests a second.
const (
	poolWorkers  = 4
	serviceTime  = 50 * time.Millisecond
	poolCapacity = float64(poolWorkers * time.Second / serviceTime)
)

var browserHeaders = map[string]string{"User-Agent": "Mozilla/5.0 Firefox/140.0", "Accept-Language": "en", "Sec-Fetch-Site": "same-origin"}

// outcomes collects how requests fared.
type outcomes struct {
	lock            sync.Mutex
	times           []time.Duration
	refused, errors int
	firstRefusal    time.Time
}

// post sends JSON and notes the result.
func (o *outcomes) post(node *rig.Node, client int, path, body string, takes time.Duration, headers map[string]string) {
	request := node.Request(traffic.Address(client).String(), http.MethodPost, path, body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standin.Script{Delay: takes, Input: 20, Output: 20}.Header())
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	began := time.Now()
	response, err := node.Client.Do(request)
	if err == nil {
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
	}
	o.lock.Lock()
	defer o.lock.Unlock()
	switch {
	case err == nil && response.StatusCode == http.StatusOK:
		o.times = append(o.times, time.Since(began))
	case err == nil && response.StatusCode == http.StatusTooManyRequests:
		o.refused, o.firstRefusal = o.refused+1, cmp.Or(o.firstRefusal, time.Now())
	default:
		o.errors++
	}
}

func (o *outcomes) p95() time.Duration {
	if len(o.times) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(o.times))[len(o.times)*95/100].Round(time.Millisecond)
}

// atRandom starts sends at random moments, whether or not the last has ended, and waits for them all.
func atRandom(rate float64, length time.Duration, seed int, send func(n int)) {
	var group sync.WaitGroup
	random, began := rand.New(rand.NewPCG(uint64(seed), 1)), time.Now()
	for n, at := 0, time.Duration(0); at < length; n++ {
		time.Sleep(time.Until(began.Add(at)))
		group.Go(func() { send(n) })
		at += time.Duration(random.ExpFloat64() / rate * float64(time.Second))
	}
	group.Wait()
}

func BenchmarkAgent(b *testing.B) {
	const (
		peopleRate, length = poolCapacity / 8, 20 * time.Second
		guardedRoute       = "routes: [{name: parse, prefix: /api/, guards: [agent]}]"
		declared           = `{"doc_id": %d, "recursion_depth": 6, "mode": "batch_process", "context_window": 8192}`
		silent             = `{"doc_id": %d}`
	)
	type agents struct {
		name, body       string
		loops, addresses int
	}
	run := func(name, policy, server string, a agents) (people, robots *outcomes) {
		people, robots = &outcomes{}, &outcomes{}
		b.Run(name, func(b *testing.B) {
			s := rig.Start(b, policy)
			s.Upstream.LimitWorkers(poolWorkers)
			node := s.Nginx(rig.Conf{Server: server})
			browse := func(o *outcomes, length time.Duration) {
				atRandom(peopleRate, length, 0, func(n int) {
					o.post(node, 1000+n%50, "/api/parse", fmt.Sprintf(`{"text": "letter %d"}`, n), serviceTime, browserHeaders)
				})
			}
			browse(&outcomes{}, 3*time.Second)
			var group sync.WaitGroup
			ends := time.Now().Add(length)
			for loop := range a.loops {
				group.Go(func() {
					for n := 0; time.Now().Before(ends); n++ {
						robots.post(node, loop%a.addresses, "/api/parse", fmt.Sprintf(a.body, 1000*loop+n), serviceTime, nil)
					}
				})
			}
			browse(people, length)
			group.Wait()
		})
		return
	}

	quiet, _ := run("quiet", guardedRoute, "", agents{})
	rows := []string{"Agents|People's p95|× quiet|Unguarded|× quiet|People failed|Agents served|Agents failed|Agents' p95", fmt.Sprint("none|", quiet.p95(), "|1.00")}
	// Each loop alone would keep one worker busy.
	for _, a := range []agents{
		{"20, each one request after another", declared, 5 * poolWorkers, 5 * poolWorkers},
		{"one, 200 at a time", declared, 200, 1},
		{"200, each from its own address", declared, 200, 200},
		{"20 that declare nothing", silent, 5 * poolWorkers, 5 * poolWorkers},
		{"one that declares nothing, 200 at a time", silent, 200, 1},
	} {
		people, robots := run("guarded", guardedRoute, "", a)
		bare, _ := run("unguarded", "{}", "location / { proxy_pass http://upstream; }", a)
		rows = append(rows, fmt.Sprintf("%s|%s|%.2f|%s|%.1f|%d|%d|%d|%s", a.name, people.p95(), float64(people.p95())/float64(quiet.p95()),
			bare.p95(), float64(bare.p95())/float64(quiet.p95()), people.refused+people.errors, len(robots.times), robots.refused+robots.errors, robots.p95()))
	}
	printTable(fmt.Sprintf("People at %.0f/s for %s, on %d workers that take %s, with default settings", peopleRate, length, poolWorkers, serviceTime), rows...)
}

func BenchmarkSpike(b *testing.B) {
	const (
		others, keyRate = 9, 4.0
		calm, length    = 12 * time.Second, 15 * time.Second
		chat            = `{"model": "gpt-4.1", "max_tokens": 50, "messages": [{"role": "user", "content": "Hello"}]}`
	)
	rows := []string{"One key|Action|First refusal after|Its calls admitted|Others' calls|Others refused|Others' p95"}
	for _, c := range []struct {
		name, body  string
		usual, rate float64
		takes       time.Duration
	}{
		{"spikes 20×", chat, keyRate, 20 * keyRate, serviceTime},
		{"is new, and sends as much", chat, 0, 20 * keyRate, serviceTime},
		{"sends as many malformed requests", `{"model": `, keyRate, 20 * keyRate, serviceTime},
		{"keeps its rate with calls of 3 s", chat, keyRate, keyRate, 3 * time.Second},
	} {
		for _, action := range []string{"reduce", "off"} {
			b.Run(action, func(b *testing.B) {
				s := rig.Start(b, "routes: [{name: chat, prefix: /v1/, guards: [llm]}]\nplans: [{name: p, anomaly: {action: '"+action+"'}}]")
				s.Upstream.LimitWorkers(poolWorkers)
				node := s.Nginx(rig.Conf{})
				var keys []map[string]string
				for range others + 1 {
					key := rig.Call[control.Issued](s, http.MethodPost, "/keys", rig.Object{"name": "bench", "plan": "p"})
					keys = append(keys, map[string]string{"Authorization": "Bearer " + key.Secret})
				}
				call := func(o *outcomes, key int, rate float64, length time.Duration, body string, takes time.Duration) {
					atRandom(rate, length, key, func(int) { o.post(node, key, "/v1/chat/completions", body, takes, keys[key]) })
				}
				var group sync.WaitGroup
				var source, rest outcomes
				for key := range others {
					group.Go(func() {
						call(&outcomes{}, key, keyRate, calm, chat, serviceTime)
						call(&rest, key, keyRate, length, chat, serviceTime)
					})
				}
				if c.usual > 0 {
					call(&outcomes{}, others, c.usual, calm, chat, serviceTime)
				} else {
					time.Sleep(calm)
				}
				began := time.Now()
				call(&source, others, c.rate, length, c.body, c.takes)
				group.Wait()
				after, failed := "", rest.refused+rest.errors
				if source.refused > 0 {
					after = source.firstRefusal.Sub(began).Round(10 * time.Millisecond).String()
				}
				rows = append(rows, fmt.Sprintf("%s|%s|%s|%.1f/s|%d|%.2f%%|%s", c.name, action, after,
					float64(len(source.times))/length.Seconds(), len(rest.times)+failed, 100*float64(failed)/float64(len(rest.times)+failed), rest.p95()))
			})
		}
	}
	printTable(fmt.Sprintf("Ten keys at %.0f/s each, on %d workers that take %s", keyRate, poolWorkers, serviceTime), rows...)
}
