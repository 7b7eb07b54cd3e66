package risk

import (
	"fmt"
	"time"

	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/verdict"
)

// OffenceMemory is how long an automatic ban makes the next one longer.
const OffenceMemory = 7 * 24 * time.Hour

// Sentence returns the ban for an offence, given the client's earlier ones, with the account of it.
func (o Offence) Sentence(earlier int, now time.Time) (verdict.Verdict, decision.Decision) {
	length := BanLength(o.Rules, earlier)
	v := verdict.New(verdict.Ban, o.Client.Prefix(), now, length)
	v = v.OnDevice(o.DeviceName())
	v.Automatic, v.Long, v.Reason = true, length >= time.Duration(o.Rules.MaxDuration) && earlier > 0, o.Reason
	d := decision.Once(v.Target, "ban", fmt.Sprintf("automatic, for %s: %s", policy.Duration(length), o.Reason), now)
	d.Route, d.Shadow, d.Device = o.Route, o.Shadow, v.Device
	return v, d
}
