package access

import (
	"regexp"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
)

// User is a person who logs in to the console.
type User struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role" enum:"admin,read-only,promos"`
	Created   time.Time `json:"created"`
	LastLogin time.Time `json:"last_login,omitzero" required:"false"`
}

// Account is a user as it is stored.
type Account struct {
	User
	Password PasswordHash `json:"password"`
}

var userName = regexp.MustCompile(`^[a-z0-9][a-z0-9._@-]{0,63}$`)

// UserName returns the form in which a name is stored, and whether a user could have it.
func UserName(typed string) (string, bool) {
	name := strings.ToLower(strings.TrimSpace(typed))
	return name, userName.MatchString(name)
}

// Check reports what is wrong with a user.
func (u User) Check() error {
	if !userName.MatchString(u.Name) {
		return fault.Invalid("name", "must be up to 64 letters, digits and ._@-, starting with a letter or digit")
	}
	if u.Role != Admin && u.Role != ReadOnly && u.Role != Promos {
		return fault.Invalid("role", "must be admin, read-only or promos")
	}
	return nil
}
