package snapshot

import (
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
)

// ladder is what a route says about the way in which its clients are held back.
type ladder struct {
	// Delay is in seconds.
	Delay    float64 `json:"delay,omitempty"`
	Fixed    bool    `json:"fixed,omitempty"`
	Unscored bool    `json:"unscored,omitempty"`
	// Session is the Nginx variable that tells the route's devices apart.
	Session string `json:"session,omitempty"`
}

func compileLadder(r *policy.Route) ladder {
	return ladder{Delay: time.Duration(r.Limit.Delay).Seconds(), Fixed: r.Limit.Fixed, Unscored: !r.Scored(), Session: r.Device.Variable()}
}
