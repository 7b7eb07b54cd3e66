package scale_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/activity"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/scale"
)

func TestCapacityIsAnnouncedOnlyWhenDemandHasStayedThere(t *testing.T) {
	t.Parallel()
	var scaler scale.Scaler
	rules, now := (&policy.Route{}).ScaleRules(), time.Unix(0, 0)
	// hold gives the demands in turn, one a second, and returns what was announced.
	hold := func(seconds int, demands ...int) (announced []int) {
		for i := range seconds {
			now = now.Add(time.Second)
			if scaler.Step(rules, activity.Load{Running: demands[i%len(demands)]}, now) > 0 {
				announced = append(announced, scaler.Announced)
			}
		}
		return announced
	}
	assert.Empty(t, hold(100, 90, 90, 0, 0), "blips")
	assert.Equal(t, []int{5}, hold(10, 41))
	assert.Empty(t, hold(600, 41, 39), "a flutter about the boundary")
	assert.Empty(t, hold(600, 35), "four replicas would have too little to spare")
	assert.Empty(t, hold(59, 0, 15))
	assert.Equal(t, []int{2}, hold(5, 0))
	assert.Equal(t, []int{1}, hold(600, 0))
	assert.Equal(t, []int{100}, hold(10, 50_000))
}
