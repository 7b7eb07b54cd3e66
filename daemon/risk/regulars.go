package risk

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
)

const (
	// A filter takes a stranger for a regular about once in 200 with 400,000 regulars, and once in 20 with a million.
	filterBytes = 3 << 18
	probes      = 3
	// A regular is remembered for one to two generations.
	generation = 7 * 24 * time.Hour
	// A client is a regular only after one to two probations, which keeps an attack's first wave out.
	probation     = 30 * time.Second
	maxCandidates = 200_000
)

// filter is a Bloom filter. lua/tideweir/flood/regulars.lua reads it.
type filter []byte

func bitOf(id client.ID, probe uint32) uint32 { return id.Hash(probe) % (filterBytes * 8) }

func (f filter) has(id client.ID) bool {
	for probe := range uint32(probes) {
		if bit := bitOf(id, probe); f[bit/8]&(0x80>>(bit%8)) == 0 {
			return false
		}
	}
	return true
}

// Regulars remembers, in fixed memory, the clients that have used the site well in calm times.
type Regulars struct {
	current, previous filter
	rotated, reviewed time.Time
	newer, older      map[client.ID]struct{}
}

// NewRegulars returns a memory of nobody.
func NewRegulars() *Regulars {
	return &Regulars{current: make(filter, filterBytes), previous: make(filter, filterBytes), newer: map[client.ID]struct{}{}}
}

// Has reports whether a client has a history.
func (r *Regulars) Has(id client.ID) bool { return r.current.has(id) || r.previous.has(id) }

// Propose notes a client that was served in a calm moment.
func (r *Regulars) Propose(id client.ID) {
	if len(r.newer) < maxCandidates && !r.current.has(id) {
		r.newer[id] = struct{}{}
	}
}

// Review admits the candidates whose probation is over and that are still acceptable.
func (r *Regulars) Review(now time.Time, acceptable func(client.ID) bool) {
	if now.Sub(r.reviewed).Abs() < probation {
		return
	}
	if now.Sub(r.rotated) >= generation {
		r.current, r.previous, r.rotated = r.previous, r.current, now
		clear(r.current)
	}
	for id := range r.older {
		if acceptable(id) {
			for probe := range uint32(probes) {
				bit := bitOf(id, probe)
				r.current[bit/8] |= 0x80 >> (bit % 8)
			}
		}
	}
	r.older, r.newer, r.reviewed = r.newer, map[client.ID]struct{}{}, now
}

// Filter returns both generations as one filter in base64, which the edge reads without decoding.
func (r *Regulars) Filter() string {
	both := make(filter, filterBytes)
	for i := range both {
		both[i] = r.current[i] | r.previous[i]
	}
	return base64.StdEncoding.EncodeToString(both)
}

const regularsFormat = 1

// MarshalBinary leaves out the candidates.
func (r *Regulars) MarshalBinary() ([]byte, error) {
	head := binary.BigEndian.AppendUint64([]byte{regularsFormat}, uint64(r.rotated.Unix()))
	return append(append(head, r.current...), r.previous...), nil
}

// UnmarshalBinary reads what MarshalBinary writes.
func (r *Regulars) UnmarshalBinary(data []byte) error {
	if len(data) != 9+2*filterBytes || data[0] != regularsFormat {
		return errors.New("the stored regulars are damaged or of an unknown format version")
	}
	r.rotated = time.Unix(int64(binary.BigEndian.Uint64(data[1:])), 0)
	copy(r.current, data[9:])
	copy(r.previous, data[9+filterBytes:])
	return nil
}
