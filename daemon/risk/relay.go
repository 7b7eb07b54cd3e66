package risk

import (
	"github.com/tideweir/tideweir/daemon/event"
)

// So many requests in a row with an untrusted forwarded header make a proxy.
const relayedRequests = 20

// watchForRelay notices a proxy whose clients Nginx does not name: one that the policy lists, or a private address.
func (a *Assessor) watchForRelay(address *subject, e *event.Event) {
	if !e.Is(event.Relayed) {
		if !address.isRelay() {
			address.relayed = 0
		}
		return
	}
	if ip := e.Client.Prefix().Addr(); e.Outcome != event.Proxied && !ip.IsPrivate() && !ip.IsLoopback() && !ip.IsUnspecified() {
		return
	}
	address.relayed = min(address.relayed+e.Count, relayedRequests)
	if millis := e.Time.UnixMilli(); address.isRelay() && millis-address.reported >= 60_000 {
		address.reported = millis
		a.findings.Relays = append(a.findings.Relays, e.Client)
	}
}

func (s *subject) isRelay() bool { return s.relayed == relayedRequests }
