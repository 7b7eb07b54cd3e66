package event_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/event"
)

func TestABatchThatIsCutShortIsRefused(t *testing.T) {
	t.Parallel()
	_, err := event.Decode(nil, make([]byte, 33))
	assert.ErrorContains(t, err, "33 bytes")
}

func TestARecordWithAnImpossibleClientNamesNone(t *testing.T) {
	t.Parallel()
	events, err := event.Decode(nil, bytes.Repeat([]byte{0xff}, 56))
	require.NoError(t, err)
	assert.True(t, events[0].Client.IsZero())
}

func TestEachOutcomeHasItsAction(t *testing.T) {
	t.Parallel()
	for outcome, want := range map[event.Outcome][]any{
		event.Allowed: {"allow", false, false}, event.AllowListed: {"allow", false, false},
		event.Proxied: {"allow", false, false}, event.Exempt: {"allow", false, false},
		event.Throttled: {"throttle", true, false}, event.WouldThrottle: {"throttle", true, true},
		event.Banned: {"ban", true, false}, event.WouldBan: {"ban", true, true},
		event.Challenged: {"challenge", true, false}, event.WouldChallenge: {"challenge", true, true},
		event.Solved: {"solved", false, false},
	} {
		assert.Equal(t, want, []any{outcome.Action(), outcome.Refusal(), outcome.Shadow()})
	}
}
