package access

import (
	"crypto/subtle"
	"time"
)

// SessionLength is how long a login lasts.
const SessionLength = 12 * time.Hour

// Session is a login as it is stored, under the hash of its secret. It holds no role: that is looked up
// on each request, so that a change takes effect at once.
type Session struct {
	// User and Seal are set for a login by password. A new password has another seal.
	User string `json:"user,omitempty"`
	Seal string `json:"seal,omitempty"`
	// TokenHash is set for a login by token.
	TokenHash string    `json:"token_hash,omitempty"`
	Expires   time.Time `json:"expires"`
}

// Caller is who makes a request.
type Caller struct {
	Name string
	Role Role
	// TokenID is empty for a user, and for the tokens that the process holds.
	TokenID string
	IsUser  bool
	// Expires is zero unless the caller has a session.
	Expires time.Time
}

// String returns the name in the audit trail. A user cannot pass for a token there.
func (c Caller) String() string {
	switch {
	case c.IsUser:
		return c.Name + " (user)"
	case c.TokenID != "":
		return c.Name + " (" + c.TokenID + ")"
	}
	return c.Name
}

// CSRFToken returns what a page must send beside a session's cookie to change anything.
func CSRFToken(sessionSecret string) string { return Hash("csrf " + sessionSecret) }

// SameSecret compares in constant time.
func SameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
