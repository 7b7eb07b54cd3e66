package store

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/event"
)

const (
	eventsKey = "tw:events"
	// RecalledEvents is how far back a new leader reads. The size keeps a takeover short.
	RecalledEvents, recalledEventBytes = 30 * time.Minute, 16 << 20
)

// Events returns the feed of the edges' batches.
func (s *Store) Events() *Feed[event.Batch] {
	return &Feed[event.Batch]{store: s, stream: eventsKey, decode: decodeBatch, span: RecalledEvents, size: recalledEventBytes}
}

func decodeBatch(fields map[string]any) (batch event.Batch, err error) {
	if fields["format"] != event.Format {
		return batch, fmt.Errorf("an edge sent events in format %v; give it this daemon's bundle", fields["format"])
	}
	records, _ := fields["records"].(string)
	if batch.Events, err = event.Decode(nil, []byte(records)); err != nil {
		return batch, err
	}
	claims, _ := fields["claims"].(string)
	for claim := range slices.Chunk([]byte(claims), 16) {
		if address, ok := netip.AddrFromSlice(claim); ok {
			batch.Claims = append(batch.Claims, address.Unmap())
		}
	}
	if refusals, _ := fields["llm_refusals"].(string); refusals != "" {
		err = json.Unmarshal([]byte(refusals), &batch.LLMRefusals)
	}
	return batch, err
}
