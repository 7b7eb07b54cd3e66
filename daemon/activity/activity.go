// Package activity reads what the edges report of their agent and llm routes.
package activity

import (
	"encoding/json"
	"time"
)

// Format is the version of a batch.
const Format = "1"

// Batch is what one worker did in one tick, and all that it has open.
type Batch struct {
	Node, Worker string
	Time         time.Time `json:"-"`
	// Routes holds the agent routes.
	Routes   map[string]Load
	Calls    []Tally
	Requests []Request `json:"-"`
}

// Load is the requests that are open on a route.
type Load struct {
	Waiting int `json:"waiting" doc:"Requests in the queue"`
	Running int `json:"running" doc:"Requests at the upstream"`
	// QueuedRunning is the part of Running that came through the queue.
	QueuedRunning int `json:"queued_running" doc:"Those of them that came through the queue"`
}

// Tally counts one key's LLM calls of one model and type.
type Tally struct {
	Key, Plan, Group, Route, Model, Type string

	Admitted, Curbed, Malformed float64
	// Input is the estimated tokens of the calls that were admitted or curbed.
	Input   float64
	Running int
	// Oldest is the seconds for which the longest-running call has run.
	Oldest float64
	Ended  []Ending
}

// Ending is how one LLM call ended.
type Ending struct {
	Input, Output, Seconds float64
	Failed                 bool
}

// Decode reads a batch, as lua/tideweir/edge/activity.lua writes it.
func Decode(summary, requests []byte) (Batch, error) {
	var sent struct {
		Batch
		Seconds float64 `json:"time"`
	}
	err := json.Unmarshal(summary, &sent)
	if err == nil {
		sent.Time = time.UnixMilli(int64(sent.Seconds * 1000)).UTC()
		sent.Requests, err = DecodeRequests(requests)
	}
	return sent.Batch, err
}
