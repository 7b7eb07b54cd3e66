// Package fault marks the errors that are the caller's to fix, so that the API can tell them from its own.
package fault

import "fmt"

// Kind says what sort of mistake the caller made.
type Kind int

const (
	KindInvalid Kind = iota
	KindMissing
	KindConflict
	KindStale
)

// Error is a mistake of the caller's. Field names the input at fault, where there is one.
type Error struct {
	Kind    Kind
	Field   string
	Message string
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Message
	}
	return e.Field + ": " + e.Message
}

// Invalid reports a field whose value cannot be accepted.
func Invalid(field, format string, args ...any) error {
	return &Error{KindInvalid, field, fmt.Sprintf(format, args...)}
}

// Missing reports that the thing asked for does not exist.
func Missing(format string, args ...any) error {
	return &Error{KindMissing, "", fmt.Sprintf(format, args...)}
}

// Conflict reports a change that clashes with what is stored.
func Conflict(format string, args ...any) error {
	return &Error{KindConflict, "", fmt.Sprintf(format, args...)}
}

// Stale reports a change that was based on an outdated version.
func Stale(format string, args ...any) error {
	return &Error{KindStale, "", fmt.Sprintf(format, args...)}
}
