// Package access holds users, API tokens, their roles, and the audit trail of what they did.
package access

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Role says which API calls a user or a token may make.
type Role string

const (
	Admin    Role = "admin"
	ReadOnly Role = "read-only"
	Node     Role = "node"
	Promos   Role = "promos"
)

// Token is an API token, without its secret.
type Token struct {
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
}

// Change is one entry of the audit trail.
type Change struct {
	Time   time.Time `json:"time"`
	By     string    `json:"by"`
	Action string    `json:"action"`
	Target string    `json:"target"`
	Detail string    `json:"detail,omitempty"`
}

func randomHex(bytes int) string {
	raw := make([]byte, bytes)
	rand.Read(raw)
	return hex.EncodeToString(raw)
}

// NewID returns a random identifier that starts with kind.
func NewID(kind string) string { return kind + "_" + randomHex(8) }

// NewSecret returns a random secret. The prefix lets people and secret scanners tell what it opens.
func NewSecret(prefix string) string { return prefix + randomHex(24) }

// NewTokenSecret returns the secret of an API token.
func NewTokenSecret() string { return NewSecret("twt-") }

// Hash returns the form in which a secret is stored. Secrets are long and random, so a fast hash is enough.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
