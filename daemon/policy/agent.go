package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const (
	maxQueue     = 20_000
	longestWait  = 10 * time.Minute
	maxFieldList = 50
)

// Agent holds the agent guard's settings: a route's own, or at the top level those of every route.
type Agent struct {
	Threshold Share `json:"threshold,omitzero"`
	// Concurrency is learned when it is not set.
	Concurrency Count       `json:"concurrency,omitzero"`
	MaxWaiting  Count       `json:"max_waiting,omitzero"`
	MaxWait     Latency     `json:"max_wait,omitzero"`
	DegradePast Count       `json:"degrade_past,omitzero"`
	MaxBody     Size        `json:"max_body,omitzero"`
	Weights     Weights     `json:"weights,omitzero"`
	Fields      AgentFields `json:"fields,omitzero"`
	Debug       AgentDebug  `json:"debug,omitzero"`
}

// Weights says how much each dimension of the fingerprint counts. Zero turns one off.
type Weights struct {
	Recursion      *Weight `json:"recursion,omitzero"`
	NonInteractive *Weight `json:"non_interactive,omitzero"`
	Context        *Weight `json:"context,omitzero"`
	Retries        *Weight `json:"retries,omitzero"`
	ToolCall       *Weight `json:"tool_call,omitzero"`
	Metadata       *Weight `json:"metadata,omitzero"`
	Burst          *Weight `json:"burst,omitzero"`
	Repetition     *Weight `json:"repetition,omitzero"`
	Sequence       *Weight `json:"sequence,omitzero"`
	FanOut         *Weight `json:"fan_out,omitzero"`
	NoBrowser      *Weight `json:"no_browser,omitzero"`
	OutOfScope     *Weight `json:"out_of_scope,omitzero"`
}

// Dimensions names the parts of a fingerprint, in the order of Weights.All and of the edges' vectors.
var Dimensions = [...]string{
	"recursion", "non_interactive", "context", "retries", "tool_call", "metadata",
	"burst", "repetition", "sequence", "fan_out", "no_browser", "out_of_scope",
}

var usualWeights = [len(Dimensions)]Weight{1, 1, 0.8, 0.5, 1, 0.5, 1, 0.6, 0.8, 0.8, 0.5, 0.8}

func (w *Weights) places() [len(Dimensions)]**Weight {
	return [...]**Weight{
		&w.Recursion, &w.NonInteractive, &w.Context, &w.Retries, &w.ToolCall, &w.Metadata,
		&w.Burst, &w.Repetition, &w.Sequence, &w.FanOut, &w.NoBrowser, &w.OutOfScope,
	}
}

// All returns the weights in the order of Dimensions, with defaults for those left out.
func (w Weights) All() (all [len(Dimensions)]float64) {
	for i, place := range w.places() {
		all[i] = float64(*cmp.Or(*place, &usualWeights[i]))
	}
	return all
}

// Weight is a number from 0 to 10.
type Weight float64

func (w *Weight) parse(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number >= 0 && number <= 10) {
		return fmt.Errorf("%q is not a number from 0 to 10", text)
	}
	*w = Weight(number)
	return nil
}

// AgentFields names the fields of a JSON body that the fingerprint reads. A list replaces the default.
type AgentFields struct {
	Depth         []FieldName `json:"depth,omitzero"`
	Mode          []FieldName `json:"mode,omitzero"`
	Interactive   []FieldName `json:"interactive,omitzero"`
	Context       []FieldName `json:"context,omitzero"`
	RetryStrategy []FieldName `json:"retry_strategy,omitzero"`
	MaxRetries    []FieldName `json:"max_retries,omitzero"`
	ToolCallID    []FieldName `json:"tool_call_id,omitzero"`
	Function      []FieldName `json:"function,omitzero"`
	Confidence    []FieldName `json:"confidence,omitzero"`
	Source        []FieldName `json:"source,omitzero"`
	// ID lists the fields that pick a resource, for the sequence dimension.
	ID []FieldName `json:"id,omitzero"`
	// History lists the fields beneath which a tool call is only told of, or declared.
	History []FieldName `json:"history,omitzero"`
	// BatchModes are values of Mode, not names.
	BatchModes []string `json:"batch_modes,omitzero"`
}

var usualFields = AgentFields{
	Depth: []FieldName{"recursion_depth", "max_hops"}, Mode: []FieldName{"mode"}, Interactive: []FieldName{"interactive"},
	Context: []FieldName{"context_window", "chunk_size"}, RetryStrategy: []FieldName{"retry_strategy"}, MaxRetries: []FieldName{"max_retries"},
	ToolCallID: []FieldName{"tool_call_id"}, Function: []FieldName{"function"},
	Confidence: []FieldName{"metadata.confidence"}, Source: []FieldName{"metadata.source", "source"},
	ID:         []FieldName{"id", "doc_id", "document_id", "file_id", "item_id", "record_id", "order_id", "user_id", "page", "offset"},
	History:    []FieldName{"messages", "history", "chat_history", "conversation", "contents", "tools", "tool_choice"},
	BatchModes: []string{"batch_process", "auto_chain"},
}

// ByKind returns each list of names, under the name that it has in the policy.
func (f *AgentFields) ByKind() map[string]*[]FieldName {
	return map[string]*[]FieldName{
		"depth": &f.Depth, "mode": &f.Mode, "interactive": &f.Interactive, "context": &f.Context,
		"retry_strategy": &f.RetryStrategy, "max_retries": &f.MaxRetries, "tool_call_id": &f.ToolCallID, "function": &f.Function,
		"confidence": &f.Confidence, "source": &f.Source, "id": &f.ID, "history": &f.History,
	}
}

// FieldName is the name of a field at any nesting, or a parent's name, a dot and a name.
type FieldName string

var fieldNameText = regexp.MustCompile(`^([\w$@-]{1,64}\.)?[\w$@-]{1,64}$`)

func (n *FieldName) parse(text string) error {
	if *n = FieldName(text); !fieldNameText.MatchString(text) {
		return fmt.Errorf("%q is not a field name in ASCII, such as max_hops or metadata.confidence", text)
	}
	return nil
}

// AgentDebug says who is answered when they send X-AITF-Debug.
type AgentDebug struct {
	Addresses []Range  `json:"addresses,omitzero"`
	Keys      []string `json:"keys,omitzero"`
	Scopes    []string `json:"scopes,omitzero"`
}

func listOr[T any](list, otherwise []T) []T {
	if list == nil {
		return otherwise
	}
	return list
}

// over returns a with what it leaves out taken from base.
func (a Agent) over(base Agent) Agent {
	a.Threshold, a.Concurrency = cmp.Or(a.Threshold, base.Threshold), cmp.Or(a.Concurrency, base.Concurrency)
	a.MaxWaiting, a.MaxWait = cmp.Or(a.MaxWaiting, base.MaxWaiting), cmp.Or(a.MaxWait, base.MaxWait)
	a.DegradePast, a.MaxBody = cmp.Or(a.DegradePast, base.DegradePast), cmp.Or(a.MaxBody, base.MaxBody)
	baseWeights, baseFields := base.Weights.places(), base.Fields.ByKind()
	for i, place := range a.Weights.places() {
		*place = cmp.Or(*place, *baseWeights[i])
	}
	for kind, names := range a.Fields.ByKind() {
		*names = listOr(*names, *baseFields[kind])
	}
	a.Fields.BatchModes = listOr(a.Fields.BatchModes, base.Fields.BatchModes)
	a.Debug = AgentDebug{
		listOr(a.Debug.Addresses, base.Debug.Addresses), listOr(a.Debug.Keys, base.Debug.Keys), listOr(a.Debug.Scopes, base.Debug.Scopes),
	}
	return a
}

var defaultAgent = Agent{
	Threshold: 0.5, MaxWaiting: 1000, MaxWait: Latency(2 * time.Minute), DegradePast: 500, MaxBody: 16 << 20, Fields: usualFields,
}

var keyID = regexp.MustCompile(`^(key|ext)_[0-9a-f]{16}$`)

// checkAgent checks settings as they were written; whole is the same with what they inherit.
func (r *reader) checkAgent(at string, written, whole Agent) {
	if written.MaxWaiting > maxQueue {
		r.fail(at+".max_waiting", "is above %d", maxQueue)
	}
	if wait := time.Duration(written.MaxWait); wait != 0 && (wait < time.Second || wait > longestWait) {
		r.fail(at+".max_wait", "must be from 1s, the longest delay, to %s", Duration(longestWait))
	}
	if written.Weights != (Weights{}) && whole.Weights.All() == [len(Dimensions)]float64{} {
		r.fail(at+".weights", "are all 0, so nothing would be scored")
	}
	for i, id := range written.Debug.Keys {
		if !keyID.MatchString(id) {
			r.fail(fmt.Sprintf("%s.debug.keys[%d]", at, i), "is not the id of a key, such as key_0123456789abcdef")
		}
	}
	all := whole.Fields.ByKind()
	for kind, names := range written.Fields.ByKind() {
		if len(*names) > maxFieldList {
			r.fail(at+".fields."+kind, "has more than %d names", maxFieldList)
			continue
		}
		for other, taken := range all {
			if i := slices.IndexFunc(*names, func(name FieldName) bool { return slices.Contains(*taken, name) }); i >= 0 && other != kind {
				r.fail(at+".fields."+kind, "%q is also listed under %s", (*names)[i], other)
			}
		}
	}
}
