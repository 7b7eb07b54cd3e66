// Package verdict describes bans and allow entries, and the form in which the edge looks them up.
package verdict

import (
	"encoding/hex"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
)

// Kind is what a verdict does to its target.
type Kind string

const (
	Ban   Kind = "ban"
	Allow Kind = "allow"
	// Crawler marks an address that the daemon has verified, or a range of the policy's crawlers.
	Crawler Kind = "crawler"
	// Proxy marks a range of the policy's proxies. It travels in the snapshot only.
	Proxy Kind = "proxy"
)

// Verdict is a ban, an allow entry or a verified crawler. A target has at most one of each kind.
type Verdict struct {
	ID        string    `json:"id"`
	Kind      Kind      `json:"kind"`
	Target    string    `json:"target"`
	Device    string    `json:"device,omitempty" doc:"Confines an automatic ban to one device at the address"`
	Long      bool      `json:"long,omitempty" doc:"An automatic ban of the greatest length, which no captcha lifts"`
	Reason    string    `json:"reason"`
	Automatic bool      `json:"automatic"`
	By        string    `json:"by"`
	Created   time.Time `json:"created"`
	Expires   time.Time `json:"expires,omitzero" doc:"Absent when the entry never expires"`
}

// New returns a verdict that holds for length from now, or for ever when length is 0.
func New(kind Kind, target netip.Prefix, now time.Time, length time.Duration) Verdict {
	v := Verdict{ID: ID(kind, target), Kind: kind, Target: client.FormatRange(target), Created: now.UTC().Truncate(time.Millisecond)}
	if length > 0 {
		v.Expires = v.Created.Add(length)
	}
	return v
}

// OnDevice confines a ban to a device, unless that is "".
func (v Verdict) OnDevice(device string) Verdict {
	if device != "" {
		v.ID, v.Device = v.ID+"_"+device, device
	}
	return v
}

// Subject returns the edge's key for the verdict. A device's is its client's, with "d" for "b", and the device.
func (v Verdict) Subject() []byte {
	target, _ := TargetOf(v.Kind, v.ID)
	subject := Subject(v.Kind, target)
	if v.Device != "" {
		subject[0] = 'd'
		subject, _ = hex.AppendDecode(subject, []byte(v.Device))
	}
	return subject
}

// LiveAt reports whether the verdict has not yet expired.
func (v Verdict) LiveAt(now time.Time) bool { return v.Expires.IsZero() || now.Before(v.Expires) }

// Terms returns what the edge needs besides the subject: "a" for automatic, "l" for long or "m" for manual, then the
// expiry in Unix milliseconds, if there is one.
func (v Verdict) Terms() string {
	terms := "m"
	if v.Long {
		terms = "l"
	} else if v.Automatic {
		terms = "a"
	}
	if !v.Expires.IsZero() {
		terms += strconv.FormatInt(v.Expires.UnixMilli(), 10)
	}
	return terms
}

// ParseTarget reads an address or range. A ban on a bare IPv6 address covers its whole client, who could
// otherwise step to the next address; an allow entry is never widened.
func ParseTarget(kind Kind, text string) (netip.Prefix, error) {
	target, err := client.ParseRange(text)
	if err == nil && kind == Ban && !strings.Contains(text, "/") {
		target = client.Of(target.Addr()).Prefix()
	}
	if err == nil && target.Bits() == 0 {
		err = fmt.Errorf("%s is every address", target)
	}
	return target, err
}

// Subject returns the edge's key for a target: the kind's first letter, the address length, the prefix
// length, and the bytes that the prefix covers. lua/spec/vectors/verdicts.json pins it.
func Subject(kind Kind, target netip.Prefix) []byte {
	address := target.Addr().AsSlice()
	return append([]byte{kind[0], byte(len(address)), byte(target.Bits())}, address[:(target.Bits()+7)/8]...)
}

// ID returns the id of the verdict of a kind on a target.
func ID(kind Kind, target netip.Prefix) string {
	return string(kind) + "_" + hex.EncodeToString(Subject(kind, target)[1:])
}

// TargetOf returns the target that an id stands for.
func TargetOf(kind Kind, id string) (netip.Prefix, bool) {
	digits, ok := strings.CutPrefix(id, string(kind)+"_")
	digits, _, _ = strings.Cut(digits, "_")
	raw, err := hex.DecodeString(digits)
	if !ok || err != nil || len(raw) < 2 {
		return netip.Prefix{}, false
	}
	bytes := make([]byte, raw[0])
	copy(bytes, raw[2:])
	address, _ := netip.AddrFromSlice(bytes)
	target := netip.PrefixFrom(address, int(raw[1])).Masked()
	return target, target.IsValid() && ID(kind, target) == string(kind)+"_"+digits
}

// Covering returns a range and every wider one that holds it.
func Covering(target netip.Prefix) []netip.Prefix {
	var ranges []netip.Prefix
	for bits := target.Bits(); bits > 0; bits-- {
		ranges = append(ranges, netip.PrefixFrom(target.Addr(), bits).Masked())
	}
	return ranges
}

// CoveringIDs returns the id of every verdict that would apply to the whole of a range.
func CoveringIDs(target netip.Prefix) []string {
	var ids []string
	for _, wider := range Covering(target) {
		ids = append(ids, ID(Allow, wider), ID(Ban, wider), ID(Crawler, wider))
	}
	return ids
}
