package event_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/event"
)

func FuzzEachRecordIsReadByItself(f *testing.F) {
	f.Add(make([]byte, 56), bytes.Repeat([]byte{0xff}, 56))
	f.Add(bytes.Repeat([]byte{4}, 112), bytes.Repeat([]byte{8}, 56))
	f.Add(make([]byte, 55), []byte{1})
	f.Fuzz(func(t *testing.T, first, second []byte) {
		apart, err := event.Decode(nil, first)
		if err != nil {
			require.Empty(t, apart)
			return
		}
		apart, errApart := event.Decode(apart, second)
		together, err := event.Decode(nil, append(bytes.Clone(first), second...))
		require.Equal(t, errApart == nil, err == nil)
		if err == nil {
			require.Equal(t, apart, together)
		}
		for _, e := range together {
			require.GreaterOrEqual(t, e.Duration.Seconds(), 0.0)
		}
	})
}
