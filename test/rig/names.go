package rig

import (
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"
)

// Names is the stand-in name server that every stack's daemon asks.
type Names struct {
	address string
	lock    sync.Mutex
	records map[string]dnsmessage.ResourceBody
	asked   map[string]int
}

func startNames(t testing.TB) *Names {
	conn, err := net.ListenPacket("udp", Address(0))
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	n := &Names{address: conn.LocalAddr().String(), records: map[string]dnsmessage.ResourceBody{}, asked: map[string]int{}}
	go func() {
		for packet := make([]byte, 1500); ; {
			size, from, err := conn.ReadFrom(packet)
			if err != nil {
				return
			}
			var message dnsmessage.Message
			if message.Unpack(packet[:size]) == nil && len(message.Questions) == 1 {
				reply, _ := n.answer(message).Pack()
				_, _ = conn.WriteTo(reply, from)
			}
		}
	}()
	return n
}

func (n *Names) answer(query dnsmessage.Message) *dnsmessage.Message {
	n.lock.Lock()
	defer n.lock.Unlock()
	question := query.Questions[0]
	n.asked[question.Name.String()]++
	reply := &dnsmessage.Message{Header: dnsmessage.Header{ID: query.ID, Response: true, Authoritative: true}, Questions: query.Questions}
	if record := n.records[question.Name.String()]; record != nil {
		reply.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET}, Body: record}}
	} else {
		reply.RCode = dnsmessage.RCodeNameError
	}
	return reply
}

// Set gives a name, with no closing dot, an address; or, for a name under .arpa, another name.
func (n *Names) Set(name, value string) {
	n.lock.Lock()
	defer n.lock.Unlock()
	switch address, _ := netip.ParseAddr(value); {
	case strings.HasSuffix(name, ".arpa"):
		n.records[name+"."] = &dnsmessage.PTRResource{PTR: dnsmessage.MustNewName(value + ".")}
	case address.Is4():
		n.records[name+"."] = &dnsmessage.AResource{A: address.As4()}
	default:
		n.records[name+"."] = &dnsmessage.AAAAResource{AAAA: address.As16()}
	}
}

// Asked returns how many times a name has been looked up.
func (n *Names) Asked(name string) int {
	n.lock.Lock()
	defer n.lock.Unlock()
	return n.asked[name+"."]
}

// Address returns where the server listens, as Nginx's resolver directive takes it.
func (n *Names) Address() string { return n.address }
