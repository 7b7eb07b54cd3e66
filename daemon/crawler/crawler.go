// Package crawler checks that an address which claims to be a search crawler is one.
package crawler

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

const (
	timeout = 3 * time.Second
	// An impostor's own name server can give any number of names.
	maxNames = 4
)

// NewResolver returns a resolver that asks the name server at an address, or the system's when that is empty.
func NewResolver(server string) *net.Resolver {
	if server == "" {
		return net.DefaultResolver
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
}

// Verify returns the host name under one of the domains that an address has, or "". Whoever owns an address
// chooses its reverse name, so the name counts only if it leads back to the address.
func Verify(ctx context.Context, resolver *net.Resolver, address netip.Addr, domains []policy.Host) string {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	names, _ := resolver.LookupAddr(ctx, address.String())
	family := "ip6"
	if address.Is4() {
		family = "ip4"
	}
	for _, name := range names[:min(len(names), maxNames)] {
		name = strings.ToLower(strings.TrimSuffix(name, "."))
		if !slices.ContainsFunc(domains, func(domain policy.Host) bool { return strings.HasSuffix(name, "."+string(domain)) }) {
			continue
		}
		// The closing dot keeps the system's search domains out of it.
		found, _ := resolver.LookupNetIP(ctx, family, name+".")
		if slices.ContainsFunc(found, func(other netip.Addr) bool { return other.Unmap() == address }) {
			return name
		}
	}
	return ""
}
