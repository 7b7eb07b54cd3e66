package channel

import (
	"time"

	"github.com/tideweir/tideweir/daemon/alert"
)

// Queue is one of the two lines in which notices wait for a channel. Each holds one notice per alert, the latest.
type Queue struct {
	Name string
	// Past Length notices, or past Lifetime, the oldest are dropped.
	Length   int
	Lifetime time.Duration
}

var (
	// Grouped holds the starts and ends of alerts.
	Grouped = Queue{"grouped", 1000, 24 * time.Hour}
	// OneOffs are not kept long: programs act on them, and a late order to scale is a wrong one.
	OneOffs = Queue{"one-off", 100, 15 * time.Minute}
	Queues  = []Queue{Grouped, OneOffs}
)

// QueueOf returns the queue in which a notice waits.
func QueueOf(n alert.Notice) Queue {
	if n.State == alert.OneOff {
		return OneOffs
	}
	return Grouped
}
