package quota_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/test/rig"
)

const (
	traceKeys, traceCallers = 8, 64
	// chatFraming is what OpenAI's chat format adds to the text of one user message.
	chatFraming = 7
)

// readTrace returns Azure's calls, with prompts of the length that it recorded, in o200k tokens.
func readTrace(t *testing.T) []chat {
	file, err := os.Open(rig.Data(t, "azure_llm_conversation.csv"))
	require.NoError(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)

	// Prose in many languages, code and JSON, none of which the estimate was fitted to.
	passages, err := os.ReadFile("../fit/testdata/passages.txt")
	require.NoError(t, err)
	text := regexp.MustCompile(`(?m)^== .*\n`).ReplaceAllString(string(passages), "")
	o200k := codec.NewO200kBase()
	_, pieces, err := o200k.Encode(text)
	require.NoError(t, err)
	const laps = 8
	text, offsets := strings.Repeat(text, laps), []int{0}
	for _, piece := range slices.Repeat(pieces, laps) {
		offsets = append(offsets, offsets[len(offsets)-1]+len(piece))
	}

	calls := make([]chat, len(rows)-1)
	for i, row := range rows[1:] {
		input, _ := strconv.Atoi(row[1])
		output, _ := strconv.Atoi(row[2])
		first, length := i*7919%len(pieces), max(input-chatFraming, 1)
		calls[i] = using(input, output)
		calls[i].Prompt = strings.ToValidUTF8(text[offsets[first]:offsets[first+length]], "")
		calls[i].Cap, calls[i].Stream, calls[i].Account = output, i%3 == 0, fmt.Sprint(i%traceKeys)
		if i%500 == 0 {
			counted, err := o200k.Count(calls[i].Prompt)
			require.NoError(t, err)
			require.InDelta(t, length, counted, 3, "only the two cut ends may count differently")
		}
	}
	return calls
}

// replay sends the calls in parallel over two nodes, and returns the keys and each call's input estimate,
// which is 0 if it was refused.
func replay(g *gateway, calls []chat) (keys []control.Issued, estimates []int) {
	nodes := []*rig.Node{g.node, g.Nginx(rig.Conf{})}
	for range traceKeys {
		keys = append(keys, g.issue(""))
	}
	estimates = make([]int, len(calls))
	var once sync.Once
	inParallel(traceCallers, len(calls), func(i int) {
		calls[i].Node = nodes[i/traceKeys%2]
		reply := g.send(keys[i%traceKeys].Secret, calls[i])
		if estimates[i] = estimate(reply); reply.Status != http.StatusOK && reply.Status != http.StatusTooManyRequests {
			once.Do(func() { g.t.Errorf("call %d: %d %s", i, reply.Status, reply.Body) })
		}
	})
	g.settle()
	for i, k := range keys {
		used, served := g.used(k.ID), g.Upstream.Account(fmt.Sprint(i))
		assert.Equal(g.t, []int{served.Calls, served.Input, served.Output, 0},
			[]int{int(used.Requests), int(used.InputTokens), int(used.OutputTokens), int(used.EstimatedInputTokens + used.EstimatedOutputTokens)})
	}
	return keys, estimates
}

func TestTheLedgerMatchesTheUpstreamOnTheAzureTrace(t *testing.T) {
	t.Parallel()
	calls := readTrace(t)
	require.Len(t, calls, 19366)
	g := start(t, chatRoute+prices+"plans: [{name: p, tokens: {hour: 1e9}, budget: {month: 1000}, concurrency: 100}]")
	keys, estimates := replay(g, calls)

	total := g.Upstream.Total()
	assert.Equal(t, len(calls), total.Calls)
	for _, k := range keys {
		used := g.assertBalanced(k.ID)
		assert.EqualValues(t, (used.InputTokens+2*used.OutputTokens)*1000, used.Cost)
	}
	errs, sum, estimated := make([]float64, len(calls)), 0.0, 0
	for i, call := range calls {
		errs[i] = 100 * math.Abs(float64(estimates[i]-call.Input)) / float64(call.Input)
		sum, estimated = sum+errs[i], estimated+estimates[i]
	}
	slices.Sort(errs)
	_, micros := g.commandCount("evalsha")
	t.Logf("%d input and %d output tokens; the estimate's error: mean %.1f%%, 99th percentile %.1f%%, of the sum %+.1f%%; %d µs in Redis a call",
		total.Input, total.Output, sum/float64(len(errs)), errs[len(errs)*99/100], 100*float64(estimated-total.Input)/float64(total.Input), micros/len(calls))
}

func TestATightQuotaIsOvershotOnlyByTheEstimatesErrorOnCallsInFlight(t *testing.T) {
	t.Parallel()
	// Three times what the keys may use. Each cap is the call's true output, so it leaves no slack.
	trace := readTrace(t)[:3500]
	for name, percent := range map[string]int{"o200k": 100, "a tokenizer that counts 30% more": 130} {
		t.Run(name, func(t *testing.T) {
			calls := slices.Clone(trace)
			for i := range calls {
				calls[i].Delay, calls[i].Input = 50*time.Millisecond, calls[i].Input*percent/100
			}
			checkOvershoot(t, calls)
		})
	}
}

func checkOvershoot(t *testing.T, calls []chat) {
	const quota = 200_000
	g := start(t, chatRoute+fmt.Sprintf("plans: [{name: p, tokens: {day: %d}}]", quota))
	_, estimates := replay(g, calls)

	for k := range traceKeys {
		// When the last call was admitted, the settled tokens and all reservations fitted the quota. Only the
		// calls in flight then can add to that, each by what its estimate fell short.
		var shortfalls []int
		for i := k; i < len(calls); i += traceKeys {
			if estimates[i] > 0 {
				shortfalls = append(shortfalls, max(calls[i].Input-estimates[i], 0))
			}
		}
		slices.Sort(shortfalls)
		served, bound := g.Upstream.Account(fmt.Sprint(k)), 0
		for _, shortfall := range shortfalls[len(shortfalls)-traceCallers:] {
			bound += shortfall
		}
		over := served.Input + served.Output - quota
		t.Logf("key %d: %+d tokens against its quota; the bound is %d", k, over, bound)
		assert.LessOrEqual(t, over, bound)
		assert.Greater(t, over, -quota/100, "the quota could be used")
	}
}
