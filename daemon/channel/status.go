package channel

import "time"

const (
	// GroupWait is how long an alert waits for others to share its message.
	GroupWait = 10 * time.Second
	// GroupInterval is the least time between a channel's messages about alerts, unless one was full.
	GroupInterval = time.Minute
	// GroupSize is the most alerts in one message.
	GroupSize = 100

	firstRetry = 5 * time.Second
	lastRetry  = 5 * time.Minute
	// longestPause bounds what a channel can ask for with Retry-After.
	longestPause = time.Hour
)

// gaps keep under the vendors' limits: 20 messages a minute at DingTalk and WeCom, 60 at Slack, 100 at Feishu.
var gaps = map[Type]time.Duration{
	Email: time.Second, Slack: time.Second, Feishu: time.Second, DingTalk: 4 * time.Second, WeCom: 4 * time.Second,
}

// Attempt is one try at sending a message.
type Attempt struct {
	Time      time.Time `json:"time"`
	Delivered bool      `json:"delivered"`
	Answer    string    `json:"answer" doc:"What the channel said, or why it was not reached, with secrets taken out"`
	Partial   bool      `json:"partial,omitempty" doc:"The mail server refused some of the recipients"`
	// Unacceptable means that the content was refused, so that a retry would only hold up later messages.
	Unacceptable bool `json:"-"`
	// Pause is how long the channel asked to be left alone.
	Pause time.Duration `json:"-"`
}

// Status is how sending to a channel has gone.
type Status struct {
	LastDelivery *Attempt  `json:"last_delivery,omitempty"`
	LastError    *Attempt  `json:"last_error,omitempty"`
	Failures     int       `json:"failures" doc:"Failed tries in a row"`
	RetryAt      time.Time `json:"retry_at,omitzero" required:"false" doc:"When a failed message is tried again"`
	QuietUntil   time.Time `json:"quiet_until,omitzero" required:"false" doc:"Until then the vendor's rate limit allows no message"`
	NextGroup    time.Time `json:"next_group,omitzero" required:"false" doc:"Until then alerts are gathered for the next message"`
}

// Note records an attempt. One that got through ends the back-off.
func (r *Record) Note(a Attempt) {
	r.QuietUntil = a.Time.Add(max(gaps[r.Type], min(a.Pause, longestPause)))
	if !a.Delivered || a.Partial {
		r.LastError = &a
	}
	if a.Delivered {
		r.LastDelivery = &a
		r.EndBackOff()
	}
}

// BackOff puts off the next try, for twice as long after each failure.
func (s *Status) BackOff(now time.Time) {
	s.RetryAt = now.Add(min(firstRetry<<min(s.Failures, 10), lastRetry))
	s.Failures++
}

// EndBackOff lets what is waiting go.
func (s *Status) EndBackOff() { s.Failures, s.RetryAt = 0, time.Time{} }

// TakesGroup reports whether a message about alerts may go now.
func (s Status) TakesGroup(now time.Time) bool {
	return !now.Before(s.QuietUntil) && !now.Before(s.RetryAt) && !now.Before(s.NextGroup)
}

// TakesOneOff reports whether a one-off notice may go now. News since the last failure is worth a try at once.
func (s Status) TakesOneOff(now, newest time.Time) bool {
	return !now.Before(s.QuietUntil) && (!now.Before(s.RetryAt) || s.LastError != nil && newest.After(s.LastError.Time))
}
