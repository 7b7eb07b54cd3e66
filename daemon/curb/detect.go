package curb

import (
	"fmt"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

// Cause is why a source is curbed.
type Cause string

const (
	Spike     Cause = "spike"
	Malformed Cause = "malformed"
	SlowCalls Cause = "slow_calls"
	Pressure  Cause = "pressure"
)

const (
	// pressureFactor is how many times its baseline every source keeps while the backend suffers.
	pressureFactor = 3
	// A source without a baseline of its own must go this many times further, unless the backend suffers.
	doubtFactor = 5
	// tokenFloorSeconds spreads a plan's floor of tokens, which is for an hour, over a spike's few seconds.
	tokenFloorSeconds = 5
	// A burst of bad requests is badBurst within three seconds and spread over them, or three times that at once.
	badBurst, badBurstOfNewKey, badBeatsOfNewKey = 20, 50, 4
	// A storm is stormCalls stalled at once, or pressedStormCalls while other keys suffer.
	stormCalls, pressedStormCalls = 10, 4
)

// trial is one look at one source.
type trial struct {
	*source
	usual   usual
	rules   policy.Anomaly
	backend *backend
	pressed bool
	now     time.Time
}

// floor is higher for a key as a whole and for a group, so that the narrowest source is found first.
func (t *trial) floor() float64 { return float64(3 - t.depth()) }

// shifted reports whether calls have only moved here from the key's other models.
func (t *trial) shifted() bool {
	if t.Type == "" || t.curb != nil || !t.parent.known() {
		return false
	}
	rise := t.pulse.last(1, t.now, calls).sum - t.own().calls
	return t.parent.pulse.last(1, t.now, calls).sum-t.parent.own().calls < rise/2
}

// rise describes a rise past a factor of the baseline, or returns "".
func (t *trial) rise(factor float64) string {
	floor := t.floor()
	if t.usual.borrowed && !t.pressed {
		floor *= doubtFactor
	}
	if t.pulse.exceeds(max(factor*t.usual.calls, floor*t.rules.RateFloor.PerSecond()), t.now) && !t.shifted() {
		made := max(t.pulse.last(1, t.now, calls).sum, t.pulse.last(3, t.now, calls).sum/3)
		return fmt.Sprintf("%.0f calls in a second, against a usual %.1f", made, t.usual.calls)
	}
	// One long prompt is no spike, so the largest beat is left out.
	sent := t.pulse.last(3, t.now, tokens)
	if sent.beats >= 3 && sent.sum-sent.largest > 3*max(factor*t.usual.tokens, floor*float64(t.rules.Floor)/tokenFloorSeconds) {
		return fmt.Sprintf("%.0f input tokens in three seconds, against a usual %.0f a second", sent.sum, t.usual.tokens)
	}
	return ""
}

func (t *trial) badRequests() string {
	bad := t.pulse.last(3, t.now, malformed)
	burst := bad.sum-bad.largest >= badBurst || bad.sum >= 3*badBurst
	if !t.known() {
		burst = bad.sum >= badBurstOfNewKey && bad.beats >= badBeatsOfNewKey
	}
	// Where bad requests are a small part of many, they are no reason to slow the rest.
	if !burst || bad.sum <= 3*max(float64(t.rules.Factor)*t.usual.malformed, t.usual.calls/2) {
		return ""
	}
	return fmt.Sprintf("%.0f malformed or oversized requests in three seconds", bad.sum)
}

func (t *trial) storm() string {
	piled := t.running >= pressedStormCalls && float64(t.running) > float64(t.rules.Factor)*t.usual.running()
	if piled && t.usual.tail > 0 && t.backend.singlesOut(t.source, t.usual, t.now) {
		t.ledAt = t.now
	}
	fills := t.pressed || (t.running >= stormCalls && !t.usual.borrowed)
	if !piled || !fills || !t.stalled(t.usual) || t.now.Sub(t.ledAt) > pressureLasts {
		return ""
	}
	return fmt.Sprintf("%d calls in flight for up to %.1f s, against a usual %.1f for %.1f s", t.running, t.oldest, t.usual.running(), t.usual.seconds)
}

// detect returns what is wrong with the source now, if anything, and the figures that show it.
func (t *trial) detect(promo bool) (Cause, string) {
	if t.isKey() {
		if found := t.badRequests(); found != "" {
			return Malformed, found
		}
	}
	if promo || (t.usual.calls == 0 && !t.pressed) {
		return "", ""
	}
	if t.isKey() {
		if t.curb != nil && t.curb.Cause == SlowCalls && t.stalled(t.usual) {
			return SlowCalls, t.curb.Reason
		}
		if found := t.storm(); found != "" {
			return SlowCalls, found
		}
	}
	if found := t.rise(float64(t.rules.Factor)); found != "" {
		return Spike, found
	}
	if t.pressed {
		if found := t.rise(pressureFactor); found != "" {
			return Pressure, found + ", while the backend suffers"
		}
	}
	return "", ""
}
