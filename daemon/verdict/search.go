package verdict

import (
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"github.com/tideweir/tideweir/daemon/client"
)

var startOfIPv4 = regexp.MustCompile(`^\d{1,3}(\.\d{1,3}){0,2}\.?$`)

// ParseSearch reads an address, a range, or the first numbers of an IPv4 address.
func ParseSearch(text string) (netip.Prefix, error) {
	if text = strings.TrimSpace(text); startOfIPv4.MatchString(text) {
		given := strings.Count(strings.TrimSuffix(text, "."), ".") + 1
		if sought, err := netip.ParsePrefix(fmt.Sprintf("%s%s/%d", strings.TrimSuffix(text, "."), strings.Repeat(".0", 4-given), 8*given)); err == nil {
			return sought, nil
		}
	}
	return client.ParseRange(text)
}

// IDSpan is the ids from First to Last in byte order, with those of Last's devices.
type IDSpan struct{ First, Last string }

// Overlapping returns the ids of all verdicts that cover a range or lie in it: a span for each prefix length, widest first.
func Overlapping(kind Kind, sought netip.Prefix) []IDSpan {
	bytes := sought.Addr().AsSlice()
	for bit := sought.Bits(); bit < 8*len(bytes); bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	var spans []IDSpan
	for bits := 1; bits <= last.BitLen(); bits++ {
		spans = append(spans, IDSpan{ID(kind, netip.PrefixFrom(sought.Addr(), bits).Masked()), ID(kind, netip.PrefixFrom(last, bits).Masked())})
	}
	return spans
}
