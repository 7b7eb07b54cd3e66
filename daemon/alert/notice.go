package alert

import "time"

// State is what a notice says of its alert.
type State string

const (
	Firing   State = "firing"
	Resolved State = "resolved"
	// OneOff is for something that happened, and so has no end.
	OneOff State = "notice"
)

// Notice is one piece of news for a channel.
type Notice struct {
	// ID stays the same through retries, so that a receiver can drop a repeat.
	ID    string    `json:"id"`
	State State     `json:"state"`
	Time  time.Time `json:"time"`
	Alert Alert     `json:"alert"`
}
