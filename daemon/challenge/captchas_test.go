package challenge_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/challenge"
)

func TestThePoolTurnsOverWhileItIsUsedAndOtherwiseRests(t *testing.T) {
	t.Parallel()
	some, full := make([]string, 3), make([]string, challenge.BatchesKept)
	for name, c := range map[string]struct {
		pool challenge.Pool
		due  bool
	}{
		"new":                {challenge.Pool{}, false},
		"new and wanted":     {challenge.Pool{Wanted: true}, true},
		"filling":            {challenge.Pool{Batches: some, Age: 30 * time.Second}, true},
		"in use, just added": {challenge.Pool{Batches: full, Age: 10 * time.Second, Wanted: true}, false},
		"in use":             {challenge.Pool{Batches: full, Age: 20 * time.Second, Wanted: true}, true},
		"unused":             {challenge.Pool{Batches: full, Age: 59 * time.Minute}, false},
		"unused for an hour": {challenge.Pool{Batches: full, Age: time.Hour}, true},
	} {
		assert.Equal(t, c.due, c.pool.Due(), name)
	}
}
