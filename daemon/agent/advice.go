package agent

import (
	"fmt"
	"slices"

	"github.com/tideweir/tideweir/daemon/policy"
)

// notable is the mean from which a dimension gets a word of advice.
const notable = 0.3

var habits = map[string]string{
	"non_interactive": "it runs in batch mode, which is always queued; send X-AITF-Opt-In: true, or use a key of scope ai-workflow, to be served first",
	"tool_call":       "it makes tool calls, and those with one tool_call_id run one at a time; keep each result instead of calling again",
	"burst":           "it sends bursts, or each request the moment that the last one is answered; spread them out, or batch them",
	"repetition":      "it asks for the same resource again and again; cache the reply, or poll less often",
	"sequence":        "it walks through ids one by one; use a list or bulk endpoint",
	"fan_out":         "one step fans out into many requests; limit how many run in parallel",
	"out_of_scope":    "its key is used on routes outside its scope; ask for a key with the right one",
}

func advise(total Minute, fields policy.AgentFields) []string {
	advice := []string{}
	for _, declared := range []struct {
		names     []policy.FieldName
		otherwise policy.FieldName
		mean      Mean
		most      float64
		words     string
	}{
		{fields.Depth, "recursion_depth", total.Depth, 2, "%s averages %.1f; cap it at %.0f"},
		{fields.Context, "context_window", total.Context, 4096, "%s averages %.0f; keep it within %.0f, and send only what the step needs"},
		{fields.MaxRetries, "max_retries", total.Retries, 2, "%s averages %.1f; cap it at %.0f, and wait for a queued request instead of sending it again"},
	} {
		if mean := declared.mean.value(); mean > declared.most {
			name := slices.Concat(declared.names, []policy.FieldName{declared.otherwise})[0]
			advice = append(advice, fmt.Sprintf(declared.words, name, mean, declared.most))
		}
	}
	for i, name := range policy.Dimensions {
		if habits[name] != "" && share(total.Vector[i], total.Requests) >= notable {
			advice = append(advice, habits[name])
		}
	}
	if total.Left > 0 && total.Left*10 >= total.Queued {
		advice = append(advice, fmt.Sprintf("it hung up on %d queued requests; raise its timeout", total.Left))
	}
	if total.Refused > 0 {
		advice = append(advice, fmt.Sprintf("%d requests found no room or no turn in the queue; send fewer at a time, and honour Retry-After", total.Refused))
	}
	return advice
}
