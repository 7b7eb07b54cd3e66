package risk_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/rung"
	"github.com/tideweir/tideweir/daemon/threshold"
)

func TestNoSequenceOfEventsAndAdminsActsBreaksAScore(t *testing.T) {
	t.Parallel()
	p, err := policy.Parse([]byte(`routes: [{name: a, prefix: /a, sensitive: true, limit: {rate: 1/m}}, {name: b, prefix: /b, mode: shadow}, {name: c, prefix: /c, risk: {enabled: false}}]`))
	require.NoError(t, err)
	rules := threshold.Rules{}.WithPolicy(p)
	var settings []*risk.Setting
	for i := range rules.Routes {
		settings = append(settings, risk.NewSetting(p, &rules.Routes[i], rules.MomentAt(floodStart)))
	}
	random, offences := rand.New(rand.NewPCG(1, 2)), 0
	for range 30 {
		a, now, clients, devices := risk.NewAssessor(), floodStart, 1<<random.IntN(8), 1+random.Uint32N(6)
		someone := func() rung.Subject {
			return rung.Subject{Client: client.Of(netip.AddrFrom4([4]byte{10, 0, 0, byte(random.IntN(clients))})), Device: random.Uint32N(devices)}
		}
		for range 3000 {
			now = now.Add(time.Duration(random.IntN(30)-5) * time.Millisecond)
			setting, who := settings[random.IntN(len(settings))], someone()
			a.Observe(&event.Event{
				Time: now, Client: who.Client, Route: setting.ID, Count: 1 + random.Uint32N(2)*random.Uint32N(50),
				Outcome: event.Outcome(random.IntN(2) * random.IntN(int(event.BannedLong)+1)), Status: []uint16{200, 401, 404}[random.IntN(3)],
				Traits: event.Traits{Fingerprint: who.Device, Cookie: random.Uint32N(devices), Shape: random.Uint32N(2), Marks: event.Mark(random.Uint32() & random.Uint32())},
			}, setting)
			switch random.IntN(500) {
			case 0:
				a.Pardon(someone(), now)
			case 1:
				a.Banned(someone(), now, now.Add(time.Minute))
			case 2:
				now = now.Add(time.Duration(random.IntN(50)-5) * time.Minute)
			case 3:
				for _, b := range a.Botnets.List() {
					require.True(t, a.Release(b.ID, now))
				}
			case 4:
				reports, _ := a.Reports(risk.Query{Limit: 20}, now)
				_, err := json.Marshal(reports)
				require.NoError(t, err, "every figure is a number")
				for _, r := range reports {
					require.InDelta(t, 50, r.Score, 50)
				}
			}
			a.Tick(now)
			offences += len(a.Take().Offences)
		}
	}
	require.Positive(t, offences)
}
