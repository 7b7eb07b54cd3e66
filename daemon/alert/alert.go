// Package alert describes the things that an admin should hear about.
package alert

import "time"

// Retention is how long an alert is kept after it ends.
const Retention = 90 * 24 * time.Hour

// Alert is one condition. While it is open, raising its ID again only updates it.
type Alert struct {
	ID      string    `json:"id"`
	Kind    string    `json:"kind"`
	Subject string    `json:"subject"`
	Message string    `json:"message"`
	Raised  time.Time `json:"raised"`
	Ends    time.Time `json:"ends,omitzero" required:"true" doc:"When the alert ended, or will end unless it is resolved first"`
	// Details is any value with a JSON form. It comes back from the store as maps and slices.
	Details any    `json:"details,omitempty" doc:"Figures for programs; their shape depends on the kind"`
	Report  string `json:"report,omitempty" doc:"A longer account in plain text"`
}

// OpenAt reports whether the alert has not yet ended.
func (a Alert) OpenAt(now time.Time) bool { return now.Before(a.Ends) }
