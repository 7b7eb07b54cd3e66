package admin_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/money"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/usage"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func issue(s *rig.Stack, name string) control.Issued {
	return rig.Call[control.Issued](s, http.MethodPost, "/keys", rig.Object{"name": name, "plan": "p"})
}

func TestSpendRanksTheKeysAndAgreesWithTheLedger(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `
timezone: Asia/Kolkata # its midnight is half an hour after the rig's start
routes: [{name: chat, prefix: /v1/, guards: [llm]}]
plans: [{name: p}]
models: [{name: dear, price: {input: 10, output: 20}}, {name: cheap, price: {input: 1, output: 2}}]`)
	node := s.Nginx(rig.Conf{})
	ann, bo, cy, di := issue(s, "ann"), issue(s, "bo"), issue(s, "cy"), issue(s, "di")
	made := int64(0)
	call := func(k control.Issued, model string, script standin.Script) {
		request := node.Request("", http.MethodPost, "/v1/chat/completions", `{"model": "`+model+`", "max_tokens": 500, "messages": [{"role": "user", "content": "Hi"}]}`)
		request.Header.Set("Authorization", "Bearer "+k.Secret)
		request.Header.Set(script.Header())
		node.Send(request)
		made++
		rig.Eventually(t, "the call is settled", func() bool { return get[control.Spend](s, "/spend?period=month").Total.Requests == made })
	}
	call(ann, "dear", standin.Script{Input: 1000, Output: 100})
	s.Advance(time.Hour)
	call(ann, "cheap", standin.Script{Input: 2000, Output: 100})
	call(bo, "dear", standin.Script{Input: 100, Output: 100})
	call(bo, "cheap", standin.Script{Input: 100, Output: 100})
	call(cy, "no-price", standin.Script{Input: 5000, Output: 100})
	call(di, "made-up", standin.Script{Status: 404})

	ranking := func(period string) (ranked []string) {
		for _, k := range get[control.Spend](s, "/spend?period="+period).Keys.Items {
			ranked = append(ranked, fmt.Sprint(k.KeyName, " ", k.Cost))
		}
		return ranked
	}
	assert.Equal(t, []string{"bo 0.0033", "ann 0.0022", "cy 0", "di 0"}, ranking("today"))
	assert.Equal(t, []string{"cy 0"}, ranking("today&offset=2&limit=1"))
	assert.Equal(t, []string{"ann 0.012"}, ranking("2027-03-10"))
	assert.Equal(t, []string{"ann 0.0142", "bo 0.0033", "cy 0", "di 0"}, ranking("month"))
	assert.Empty(t, ranking("2027-02"))
	assert.Contains(t, s.Refused(http.MethodGet, "/spend?period=yesterday", nil).Error(), "period: must be")

	month := get[control.Spend](s, "/spend?period=2027-03")
	assert.Equal(t, usage.SumOf("USD", get[api.UsageReport](s, "/usage").Rows...), month.Total)
	require.Len(t, month.Models, 4)
	assert.Equal(t, []any{"dear", 15 * money.Unit / 1000, ""}, []any{month.Models[0].Model, month.Models[0].Cost, month.Models[3].Model})
	assert.Equal(t, []int64{31, 1, 5}, []int64{int64(len(month.Series)), month.Series[9].Requests, month.Series[10].Requests})
	today := get[api.Overview](s, "/overview").Spend
	assert.Equal(t, today.Total, today.Series[0].Sum)
	for _, name := range s.Redis.Keys(context.Background(), "tw:{llm}:[lr][ea][dn]*").Val() {
		assert.Positive(t, s.Redis.TTL(context.Background(), name).Val(), name)
	}

	calls := get[api.List[usage.Call]](s, "/keys/"+ann.ID+"/calls").Items
	accuracy := get[api.List[usage.Accuracy]](s, "/keys/"+ann.ID+"/accuracy").Items
	bias := float64(calls[0].InputEstimate)/2000 - 1
	assert.Equal(t, usage.Accuracy{
		Model: "cheap", Calls: 1, Estimated: calls[0].InputEstimate, Reported: 2000, Bias: bias, MeanError: -bias, WorstError: -bias, Correction: 1,
	}, accuracy[0])
	assert.Empty(t, get[api.List[usage.Accuracy]](s, "/keys/"+di.ID+"/accuracy").Items, "the provider counted nothing")
}

func TestALateSettlementCorrectsTheTotalsAndTheRanking(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{routes: [{name: chat, prefix: /v1/, guards: [llm]}], plans: [{name: p}], models: [{name: m, price: {input: 1, output: 2}}]}`)
	node, late, other := s.Nginx(rig.Conf{}), issue(s, "late"), issue(s, "other")
	c := s.Daemon.Control()
	require.NoError(t, c.Store.PlayCalls(context.Background(), c.Rules().Policy, []store.PastCall{{Time: s.Now(), Secret: other.Secret, Model: "m", Input: 100}}))
	request := node.Request("", http.MethodPost, "/v1/chat/completions", `{"model": "m", "messages": [{"role": "user", "content": "`+strings.Repeat("word ", 1000)+`"}]}`)
	request.Header.Set("Authorization", "Bearer "+late.Secret)
	request.Header.Set(standin.Script{Input: 10, Output: 5, Gate: "late"}.Header())
	var call sync.WaitGroup
	call.Go(func() { node.Send(request) })
	defer call.Wait()
	rig.Eventually(t, "the call runs", func() bool { return get[api.KeyStanding](s, "/keys/"+late.ID).Running == 1 })

	require.NoError(t, c.Store.ReapLeases(context.Background(), s.Now().Add(time.Minute)))
	assert.Equal(t, "late", get[control.Spend](s, "/spend?limit=1").Keys.Items[0].KeyName, "charged its estimate")
	s.Upstream.Release("late")
	rig.Eventually(t, "the call is settled", func() bool { return get[control.Spend](s, "/spend").Total.OutputTokens == 5 })
	spend := get[control.Spend](s, "/spend?limit=1")
	assert.Equal(t, usage.Sum{Requests: 2, InputTokens: 110, OutputTokens: 5, Cost: 120 * money.Unit / 1e6}, spend.Total)
	assert.Equal(t, "other", spend.Keys.Items[0].KeyName)
}

func TestKeysAreFoundByAnyPartOfTheirName(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `plans: [{name: p}]`)
	found := func(query string) string {
		return names(t, s, "/keys?q="+url.QueryEscape(query), func(k key.Key) string { return k.Name })
	}
	assert.Empty(t, found("acme"))
	first := issue(s, "prod-Acme")
	for _, name := range []string{"acme*test", "old-acme", "潮汐-key"} {
		issue(s, name)
	}
	for query, want := range map[string]string{
		"ACME": "acme*test old-acme prod-Acme", "e*": "acme*test", "汐": "潮汐-key", "key": "潮汐-key",
		first.ID[:14]: "prod-Acme", "sha256:" + access.Hash(first.Secret): "prod-Acme", "sha256:00": "",
	} {
		assert.Equal(t, want, found(query), query)
	}
	s.Do(http.MethodPatch, "/keys/"+first.ID, rig.Object{"name": "renamed"})
	assert.Equal(t, "renamed", found("name"))
	issue(s, "new-acme")
	assert.Equal(t, "acme*test new-acme old-acme", found("acme"))
}
