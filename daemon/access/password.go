package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/tideweir/tideweir/daemon/fault"
)

const (
	minPassword, maxPassword = 12, 256
	minDistinct              = 5

	hashPasses, hashKiB, hashBytes = 2, 19 << 10, 32
)

// PasswordHash is an Argon2id hash. It holds its own cost, so that the cost of new ones can rise.
type PasswordHash struct {
	Passes uint32 `json:"passes"`
	KiB    uint32 `json:"kib"`
	Salt   []byte `json:"salt"`
	Sum    []byte `json:"sum"`
}

// CheckPassword reports why a user may not have a password.
func CheckPassword(name, password string) error {
	distinct := map[rune]bool{}
	for _, r := range password {
		distinct[r] = true
	}
	switch length := utf8.RuneCountInString(password); {
	case length < minPassword || length > maxPassword:
		return fault.Invalid("password", "must be %d to %d characters", minPassword, maxPassword)
	case len(distinct) < minDistinct:
		return fault.Invalid("password", "must have at least %d different characters", minDistinct)
	case strings.EqualFold(password, name):
		return fault.Invalid("password", "must not be the user's name")
	}
	return nil
}

// NoPassword returns a hash that nothing matches, and that takes as long to try as any other.
func NoPassword() PasswordHash {
	return PasswordHash{Passes: hashPasses, KiB: hashKiB, Salt: []byte(rand.Text())}
}

// HashPassword is slow on purpose.
func HashPassword(password string) PasswordHash {
	h := NoPassword()
	h.Sum = h.sum(password)
	return h
}

func (h PasswordHash) sum(password string) []byte {
	// Keyboards differ in how they spell an accent or a full-width letter.
	return argon2.IDKey([]byte(norm.NFKC.String(password)), h.Salt, h.Passes, h.KiB, 1, hashBytes)
}

// Matches is as slow as HashPassword.
func (h PasswordHash) Matches(password string) bool {
	return subtle.ConstantTimeCompare(h.sum(password), h.Sum) == 1
}

// Seal returns a value that stays the same for a purpose until the password is set again, and that
// cannot be guessed without the hash.
func (h PasswordHash) Seal(purpose string) string {
	mac := hmac.New(sha256.New, h.Sum)
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
