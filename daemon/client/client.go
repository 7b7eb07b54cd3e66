// Package client says which addresses count as one client. The edge has the same rule in
// lua/tideweir/client.lua; lua/spec/vectors/client.json pins the two together.
package client

import (
	"fmt"
	"net/netip"
	"strings"
)

// ID is one IPv4 address or one IPv6 /64, the smallest block that a provider hands to a customer.
// The zero ID stands for no client.
type ID struct {
	bytes  [8]byte
	length uint8
}

// Of returns the client that an address belongs to.
func Of(addr netip.Addr) ID {
	if addr = addr.Unmap(); addr.Is4() {
		four := addr.As4()
		return FromBytes(four[:])
	}
	sixteen := addr.As16()
	return FromBytes(sixteen[:8])
}

// FromBytes reads the edge's form of a client: 4 or 8 bytes. Any other length is no client.
func FromBytes(raw []byte) ID {
	var id ID
	if len(raw) == 4 || len(raw) == 8 {
		id.length = uint8(copy(id.bytes[:], raw))
	}
	return id
}

// Bytes returns the edge's form of the client.
func (id ID) Bytes() []byte { return id.bytes[:id.length] }

// IsZero reports whether id stands for no client.
func (id ID) IsZero() bool { return id.length == 0 }

// Prefix returns the addresses of the client.
func (id ID) Prefix() netip.Prefix {
	if id.length == 4 {
		return netip.PrefixFrom(netip.AddrFrom4([4]byte(id.bytes[:4])), 32)
	}
	var full [16]byte
	copy(full[:], id.bytes[:])
	return netip.PrefixFrom(netip.AddrFrom16(full), 64)
}

func (id ID) String() string { return FormatRange(id.Prefix()) }

// ParseRange reads an address or a CIDR range. Host bits are dropped, and IPv4-mapped forms become IPv4.
func ParseRange(text string) (netip.Prefix, error) {
	text = strings.TrimSpace(text)
	prefix, err := netip.ParsePrefix(text)
	if addr, addrErr := netip.ParseAddr(text); addrErr == nil {
		prefix, err = addr.Prefix(addr.BitLen())
	}
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%q is not an address or a range such as 192.0.2.7 or 2001:db8::/48", text)
	}
	if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	return prefix.Masked(), nil
}

// FormatRange writes a range, leaving the length off a single address.
func FormatRange(prefix netip.Prefix) string {
	if prefix.IsSingleIP() {
		return prefix.Addr().String()
	}
	return prefix.String()
}
