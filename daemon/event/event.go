// Package event reads what the edges report. lua/spec/vectors/events.json pins the format.
package event

import (
	"encoding/binary"
	"fmt"
	"math"
	"net/netip"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
)

// Format is the version of the batches that this daemon reads.
const Format = "1"

const recordSize = 56

// Event stands for Count requests of one device to one route. The edge folds refusals, and everything
// that overflows its buffer; Client is zero for the overflow.
type Event struct {
	Time     time.Time
	Client   client.ID
	Route    uint32
	Outcome  Outcome
	Status   uint16
	Count    uint32
	Duration time.Duration
	// Traits are those of the first request.
	Traits
}

// Decode appends the events in a batch's records to events.
func Decode(events []Event, records []byte) ([]Event, error) {
	if len(records)%recordSize != 0 {
		return events, fmt.Errorf("a batch of %d bytes is not whole %d-byte records", len(records), recordSize)
	}
	for ; len(records) > 0; records = records[recordSize:] {
		seconds := math.Float64frombits(binary.LittleEndian.Uint64(records[24:]))
		events = append(events, Event{
			Route:    binary.LittleEndian.Uint32(records),
			Outcome:  Outcome(records[4]),
			Client:   client.FromBytes(records[5 : 5+min(records[13], 9)]),
			Status:   binary.LittleEndian.Uint16(records[14:]),
			Count:    binary.LittleEndian.Uint32(records[16:]),
			Duration: time.Duration(binary.LittleEndian.Uint32(records[20:])) * time.Millisecond,
			Time:     time.UnixMilli(int64(math.Round(seconds * 1000))),
			Traits: Traits{
				Fingerprint: binary.LittleEndian.Uint32(records[32:]),
				Cookie:      binary.LittleEndian.Uint32(records[36:]),
				Path:        binary.LittleEndian.Uint32(records[40:]),
				Query:       binary.LittleEndian.Uint32(records[44:]),
				Shape:       binary.LittleEndian.Uint32(records[48:]),
				Params:      binary.LittleEndian.Uint16(records[52:]),
				Marks:       Mark(binary.LittleEndian.Uint16(records[54:])),
			},
		})
	}
	return events, nil
}

// LLMRefusal stands for Count calls that the llm guard refused for one reason.
type LLMRefusal struct {
	Seconds float64 `json:"time"`
	// Client is in hexadecimal, and Key is empty when the caller's key was not one of ours.
	Client string `json:"client"`
	Key    string `json:"key"`
	Route  string `json:"route"`
	Code   string `json:"code"`
	Reason string `json:"reason"`
	Count  int64  `json:"count"`
}

// Batch is what one Nginx worker saw in about 100 ms.
type Batch struct {
	Events      []Event
	LLMRefusals []LLMRefusal
	// Claims are the addresses of refused requests that said they were a crawler's.
	Claims []netip.Addr
}
