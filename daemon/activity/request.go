package activity

import (
	"cmp"
	"encoding/binary"
	"errors"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/policy"
)

// Decision is what the agent guard did with a request.
type Decision string

const (
	Pass       Decision = "pass"
	Queue      Decision = "queue"
	Degrade    Decision = "degrade"
	Refuse     Decision = "refuse"
	Left       Decision = "left"
	WouldQueue Decision = "would_queue"
)

// Ran reports whether the request went upstream through the queue.
func (d Decision) Ran() bool { return d == Queue || d == Degrade }

// Queued reports whether the request had a place in the queue.
func (d Decision) Queued() bool { return d.Ran() || d == Left }

// In the order of lua/tideweir/agent/record.lua.
var (
	decisions = []Decision{Pass, Queue, Degrade, Refuse, Left, WouldQueue}
	reasons   = []string{
		"", "it declares a depth over 2", "it declares itself non-interactive", "it is a tool call", "its score is high",
		"it is over the route's rate",
	}
)

// Vector is a fingerprint, in the order of policy.Dimensions.
type Vector [len(policy.Dimensions)]float32

// Request is one request on an agent route that has ended.
type Request struct {
	Route    uint32
	Client   client.ID
	Key      string
	Decision Decision
	Reason   string
	Score    float64
	Vector   Vector
	// Depth, Retries and Context are as the body declared them, or 0.
	Depth, Retries, Context int
	ToolCallID              string
	Waited, Served          time.Duration
}

// Caller is the request's key, or else its client.
func (r *Request) Caller() string {
	if r.Key != "" || r.Client.IsZero() {
		return cmp.Or(r.Key, "local")
	}
	return r.Client.String()
}

const headBytes = 33

var errRequests = errors.New("an edge sent records of agent requests that cannot be read")

// DecodeRequests reads records; lua/spec/vectors/agent.json pins their format.
func DecodeRequests(packed []byte) (requests []Request, err error) {
	for len(packed) > 0 {
		if len(packed) < headBytes {
			return nil, errRequests
		}
		head, texts := packed[:headBytes], packed[headBytes:]
		clientEnd := int(head[30])
		keyEnd := clientEnd + int(head[31])
		end := keyEnd + int(head[32])
		if end > len(texts) || int(head[4]) >= len(decisions) || int(head[5]) >= len(reasons) {
			return nil, errRequests
		}
		threeBytes := func(at int) int { return int(binary.BigEndian.Uint32(head[at-1:]) & 0xffffff) }
		r := Request{
			Route: binary.BigEndian.Uint32(head), Decision: decisions[head[4]], Reason: reasons[head[5]], Score: float64(head[6]) / 100,
			Depth: int(head[19]), Retries: int(head[20]), Context: threeBytes(21),
			Waited: time.Duration(threeBytes(24)) * time.Millisecond, Served: time.Duration(threeBytes(27)) * time.Millisecond,
			Client: client.FromBytes(texts[:clientEnd]), Key: string(texts[clientEnd:keyEnd]),
			ToolCallID: strings.ToValidUTF8(string(texts[keyEnd:end]), "?"),
		}
		for i := range r.Vector {
			r.Vector[i] = float32(head[7+i]) / 100
		}
		requests, packed = append(requests, r), texts[end:]
	}
	return requests, nil
}
