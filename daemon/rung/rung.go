// Package rung describes where a client stands on the ladder short of a ban, and the form in which the edge
// looks that up. lua/spec/vectors/rungs.json pins it.
package rung

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
)

// Life is how long the edges keep terms that are not renewed.
const Life = 3 * time.Minute

// Gate is what a request must show to pass.
type Gate uint8

const (
	Open Gate = iota
	Challenge
	Captcha
	// Shut is a ban on a botnet's signature.
	Shut
)

// Terms are how the edge treats a subject. The zero value is how it treats anyone.
type Terms struct {
	Gate Gate
	// Shape, unless it is 0, confines the gate to requests of that shape.
	Shape uint32
	// Factor scales the rate and the size of the subject's buckets; 0 leaves them.
	Factor             float32
	Observed, Degraded bool
	// Shared marks an address whose devices have buckets and terms of their own.
	Shared bool
	// Trusted spares an address from botnets' signatures, and a device from its address's gate.
	Trusted bool
	// Shadow terms are only recorded.
	Shadow bool
	// Probation is the Unix time until which the limit is halved. It may outlast the other terms.
	Probation int64
}

// Change gives a subject new terms until a time.
type Change struct {
	Subject string
	Terms   Terms
	Ends    time.Time
}

// Encode returns the change as the edge reads it, which is "" when it lifts all terms.
func (c Change) Encode() string {
	t := c.Terms
	if t == (Terms{}) {
		return ""
	}
	var flags []byte
	for i, set := range []bool{t.Observed, t.Degraded, t.Shared, t.Trusted, t.Shadow} {
		if set {
			flags = append(flags, "odmts"[i])
		}
	}
	// Rounded, so that many subjects have the same text, which a worker then reads once.
	ends := c.Ends.Add(9 * time.Second).Truncate(10 * time.Second)
	return fmt.Sprintf("%d%s %g %d %d %d", t.Gate, flags, cmp.Or(t.Factor, 1), t.Shape, ends.Unix(), t.Probation)
}

// Subject is a client, or one device at its address when Device is not 0.
type Subject struct {
	Client client.ID
	Device uint32
}

// ParseSubject is the reverse of DeviceName.
func ParseSubject(id client.ID, deviceName string) Subject {
	device, _ := strconv.ParseUint(deviceName, 16, 32)
	return Subject{id, uint32(device)}
}

// Key returns the edge's name for the subject.
func (s Subject) Key() string {
	if s.Device == 0 {
		return "c" + string(s.Client.Bytes())
	}
	return string(binary.BigEndian.AppendUint32(append([]byte("d"), s.Client.Bytes()...), s.Device))
}

// DeviceName is how a device is shown, or "" for a whole client.
func (s Subject) DeviceName() string {
	if s.Device == 0 {
		return ""
	}
	return fmt.Sprintf("%08x", s.Device)
}
