package risk_test

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/threshold"
)

var (
	floodStart   = time.Date(2027, time.March, 10, 18, 0, 0, 0, time.UTC)
	flooder      = client.Of(netip.MustParseAddr("192.0.2.7"))
	patientRules = (&policy.Policy{AutoBan: policy.AutoBan{Sustain: policy.Duration(5 * time.Second)}}).AutoBanRules()
	pageLimit    = threshold.Threshold{ClientRate: 30, ClientBurst: 300}
)

// refuse reports refusals at even steps from one time to another, and returns the first offence.
func refuse(o *risk.Overage, limit threshold.Threshold, from, to, step time.Duration, count uint32) *risk.Offence {
	for at := from; at < to; at += step {
		e := event.Event{Time: floodStart.Add(at), Client: flooder, Outcome: event.Throttled, Count: count}
		if offence := o.Observe(e, "page", limit, patientRules); offence != nil {
			return offence
		}
	}
	return nil
}

const tick = 100 * time.Millisecond

func TestAFloodIsAnOffenceOnceItHasLasted(t *testing.T) {
	t.Parallel()
	offence := refuse(risk.NewOverage(), pageLimit, 0, time.Minute, tick, 100)
	require.NotNil(t, offence)
	assert.Equal(t, floodStart.Add(5*time.Second), offence.At)
	assert.Equal(t, "kept above 3 times its limit of 30/s on route page: 5100 requests over it in 5s", offence.Reason)
}

func TestJustUnderTheFactorIsNeverAnOffenceAndJustOverItIs(t *testing.T) {
	t.Parallel()
	assert.Nil(t, refuse(risk.NewOverage(), pageLimit, 0, time.Hour, tick, 5), "80/s against 30/s")
	assert.NotNil(t, refuse(risk.NewOverage(), pageLimit, 0, time.Minute, tick, 7), "100/s against 30/s")
}

func TestAHugeBurstWithLateRetriesIsNoOffence(t *testing.T) {
	t.Parallel()
	o := risk.NewOverage()
	assert.Nil(t, refuse(o, pageLimit, 0, time.Second, tick, 10000))
	assert.Nil(t, refuse(o, pageLimit, 10*time.Second, 30*time.Second, 10*time.Second, 1))
}

func TestAPersonWhoRetriesATightFormIsNoOffender(t *testing.T) {
	t.Parallel()
	assert.Nil(t, refuse(risk.NewOverage(), threshold.Threshold{ClientRate: 1.0 / 60, ClientBurst: 3}, 0, 40*time.Second, time.Second, 1))
}

func TestAPardonDiscardsTheRefusalsBeforeIt(t *testing.T) {
	t.Parallel()
	o := risk.NewOverage()
	require.Nil(t, refuse(o, pageLimit, 0, 4*time.Second, tick, 100))
	o.Clear(flooder, floodStart.Add(20*time.Second))
	assert.Nil(t, refuse(o, pageLimit, 4*time.Second, 22*time.Second, tick, 100))
	assert.NotNil(t, refuse(o, pageLimit, 22*time.Second, 30*time.Second, tick, 100))
}

func TestBansDoubleUpToTheLongest(t *testing.T) {
	t.Parallel()
	for earlier, want := range map[int]time.Duration{0: 5 * time.Minute, 1: 10 * time.Minute, 3: 40 * time.Minute, 9: 24 * time.Hour, 1000: 24 * time.Hour} {
		assert.Equal(t, want, risk.BanLength(patientRules, earlier))
	}
}

func TestByDefaultOnlyAFastFloodIsAnOffenceWithinASecond(t *testing.T) {
	t.Parallel()
	firstOffence := func(marks event.Mark, perTick uint32) time.Duration {
		o := risk.NewOverage()
		for at := time.Duration(0); ; at += tick {
			e := event.Event{Time: floodStart.Add(at), Client: flooder, Outcome: event.Throttled, Count: perTick, Traits: event.Traits{Marks: marks}}
			if o.Observe(e, "page", pageLimit, (&policy.Policy{}).AutoBanRules()) != nil {
				return at
			}
		}
	}
	assert.LessOrEqual(t, firstOffence(0, 50), tick)
	assert.GreaterOrEqual(t, firstOffence(0, 20), 5*time.Second)
	assert.GreaterOrEqual(t, firstOffence(event.Asset|event.Referred, 50), 5*time.Second, "a heavy page")
}
