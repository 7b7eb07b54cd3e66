package bench_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/challenge"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
	"github.com/tideweir/tideweir/test/traffic"
)

const (
	soakPolicy = `risk: {botnets: false}
routes:
  - {name: chat, prefix: /v1/, guards: [llm]}
  - {name: tools, prefix: /tools/, guards: [agent]}
plans: [{name: wide, tokens: {day: 1000000000}}]
models: [{name: gpt-*, price: {input: 1, output: 2}}]
`
	soakServer  = "location /shop/ { include BUNDLE/guard.conf; empty_gif; }\n" + rig.UsualServer
	soakMinutes = 10
)

// steadily does some work at a pace until ctx ends.
func steadily(ctx context.Context, every time.Duration, work func(n int)) {
	for n, ticks := 0, time.Tick(every); ctx.Err() == nil; n++ {
		work(n)
		<-ticks
	}
}

// BenchmarkSoak runs every guard under a steady load, and prints each minute what the three processes hold.
func BenchmarkSoak(b *testing.B) {
	s := rig.Start(b, soakPolicy)
	s.SetTime(time.Now())
	var keys []control.Issued
	for n := range 20 {
		keys = append(keys, rig.Call[control.Issued](s, http.MethodPost, "/keys", rig.Object{"name": fmt.Sprint("key-", n), "plan": "wide"}))
	}
	for range challenge.BatchesKept { // the pool would take longer than the soak to reach its size
		require.NoError(b, s.Daemon.Control().Store.AddCaptchas(b.Context(), challenge.NewBatch()))
	}
	node := s.Nginx(rig.Conf{Server: soakServer})
	s.StopDaemon()
	daemon := s.Serve()
	s.API = daemon.API

	ctx, stop := context.WithCancel(b.Context())
	var load sync.WaitGroup
	var answered atomic.Int64
	load.Go(func() { steadily(ctx, 10*time.Millisecond, func(n int) { send(b, node, n*20, 20, usualClient) }) })
	load.Go(func() {
		steadily(ctx, 100*time.Millisecond, func(n int) { // a new flooder every ten seconds
			send(b, node, n*40, 40, func(int) string { return traffic.Address(2*clients + n/100).String() })
		})
	})
	load.Go(func() {
		steadily(ctx, 25*time.Millisecond, func(n int) {
			request := node.Request(usualClient(n), http.MethodPost, "/v1/chat/completions",
				fmt.Sprintf(`{"model": "gpt-4.1", "stream": %t, "messages": [{"role": "user", "content": %q}]}`, n%3 > 0, strings.Repeat("Tell me more. ", 100)))
			request.Header.Set("Authorization", "Bearer "+keys[n%len(keys)].Secret)
			request.Header.Set(standin.Script{Input: 400, Output: 50, Events: 50}.Header())
			if assert.Equal(b, http.StatusOK, node.Send(request).Status) {
				answered.Add(1)
			}
		})
	})
	for agent := range 10 {
		load.Go(func() {
			steadily(ctx, time.Second, func(n int) {
				body := fmt.Sprintf(`{"recursion_depth": %d, "tool_call_id": "call-%d-%d"}`, n%6, agent, n)
				request := node.Request(traffic.Address(3*clients+agent).String(), http.MethodPost, "/tools/search", body)
				request.Header.Set("Content-Type", "application/json")
				assert.Less(b, node.Send(request).Status, http.StatusInternalServerError)
			})
		})
	}

	rows := []string{"Minute|Daemon MB|Redis MB|Its data|Nginx's workers MB|Their shared memory"}
	for minute := 1; minute <= soakMinutes; minute++ {
		time.Sleep(time.Minute)
		own, shared := 0, 0
		for _, worker := range node.Workers() {
			own, shared = own+megabytes(worker, "RssAnon"), max(shared, megabytes(worker, "RssShmem"))
		}
		data, err := strconv.Atoi(s.Redis.InfoMap(b.Context(), "memory").Item("Memory", "used_memory"))
		require.NoError(b, err)
		rows = append(rows, fmt.Sprintf("%d|%d|%d|%d|%d|%d", minute, megabytes(daemon.PID, "VmRSS"), megabytes(s.RedisProcess.PID(), "VmRSS"), data>>20, own, shared))
	}
	stop()
	load.Wait()
	rig.Eventually(b, "the ledger has every call", func() bool {
		settled := int64(0)
		for _, key := range keys {
			settled += rig.Call[usage.Totals](s, http.MethodGet, "/keys/"+key.ID+"/usage", nil).Requests
		}
		return settled == answered.Load()
	})
	printTable(fmt.Sprintf("Memory over %.0f requests and %d LLM calls", s.Metric("tideweir_requests_total"), answered.Load()), rows...)
}
