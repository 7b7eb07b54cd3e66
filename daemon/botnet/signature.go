package botnet

import (
	"encoding/binary"
	"fmt"
	"net/netip"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
)

// kind is a way in which requests can be alike. They are in order from the narrowest.
type kind uint8

const (
	// block is an IPv4 /24 or an IPv6 /48.
	block kind = iota
	// exact is a fingerprint, a shape and its parameters.
	exact
	shape
	fingerprint
	// provider is an IPv6 /32.
	provider
	kinds
)

func (k kind) isNetwork() bool { return k == block || k == provider }

// patience is for how many milliseconds a cohort must look like a botnet. A real crowd needs a moment to fetch its
// assets, and a wide cohort waits to see whether a narrow one explains it.
var patience = [kinds]int64{block: 2000, exact: 2500, shape: 3000, fingerprint: 5000, provider: 6000}

// signature is what the requests of a cohort share, as the edge names it. lua/spec/vectors/rungs.json pins it.
type signature struct {
	bytes  [12]byte
	length uint8
}

// signatureOf returns the zero signature for a kind that does not apply.
func signatureOf(k kind, id client.ID, t *event.Traits) (s signature) {
	var flags byte
	if t.Is(event.Referred) {
		flags = 1
	}
	key, address, order := s.bytes[:0], id.Bytes(), binary.BigEndian
	switch {
	case k == block:
		key = append(append(key, 'n'), address[:len(address)*3/4]...)
	case k == exact:
		key = append(order.AppendUint16(order.AppendUint32(order.AppendUint32(append(key, 'e'), t.Fingerprint), t.Shape), t.Params), flags)
	case k == shape:
		if t.Query != 0 {
			flags += 2
		}
		key = append(order.AppendUint32(append(key, 'p'), t.Shape), flags)
	case k == fingerprint:
		key = append(order.AppendUint32(append(key, 'f'), t.Fingerprint), flags)
	case len(address) == 8:
		key = append(append(key, 'n'), address[:4]...)
	}
	s.length = uint8(len(key))
	return s
}

func (s signature) key() string { return string(s.bytes[:s.length]) }

// Keys returns the edge's names for the signatures that a request has.
func Keys(id client.ID, t *event.Traits) (keys []string) {
	for k := range kinds {
		if s := signatureOf(k, id, t); s.length > 0 {
			keys = append(keys, s.key())
		}
	}
	return keys
}

func describe(k kind, id client.ID, t *event.Traits) string {
	address, referer := id.Prefix().Addr(), "no referer"
	if t.Is(event.Referred) {
		referer = "a referer"
	}
	switch k {
	case block:
		return "network " + netip.PrefixFrom(address, len(id.Bytes())*6).Masked().String()
	case provider:
		return "network " + netip.PrefixFrom(address, 32).Masked().String()
	case exact:
		return fmt.Sprintf("fingerprint %08x, URL shape %08x with parameters %04x, %s", t.Fingerprint, t.Shape, t.Params, referer)
	case shape:
		return fmt.Sprintf("URL shape %08x, %s", t.Shape, referer)
	default:
		return fmt.Sprintf("fingerprint %08x, %s", t.Fingerprint, referer)
	}
}
