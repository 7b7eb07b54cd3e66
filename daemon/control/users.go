package control

import (
	"context"
	"strings"
	"sync"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/fault"
)

const maxUsers = 1000

// Accounts keeps the console's users and their sessions.
type Accounts struct {
	*Control
	gate *access.Gate
	// lock covers reading a user and writing it back, and keeps to one new hash at a time.
	lock sync.Mutex
}

// NewAccounts returns the accounts of a daemon.
func NewAccounts(c *Control) *Accounts { return &Accounts{Control: c, gate: access.NewGate()} }

var errNoUser = fault.Missing("there is no such user")

// AddUser makes a user.
func (a *Accounts) AddUser(ctx context.Context, by, name string, role access.Role, password string) (access.User, error) {
	user := access.User{Role: role, Created: a.Now().UTC()}
	user.Name, _ = access.UserName(name)
	if err := user.Check(); err != nil {
		return user, err
	}
	if err := access.CheckPassword(user.Name, password); err != nil {
		return user, err
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	users, err := a.Store.Users(ctx)
	if err != nil {
		return user, err
	}
	if len(users) >= maxUsers {
		return user, fault.Conflict("there are already %d users", maxUsers)
	}
	for _, other := range users {
		if other.Name == user.Name {
			return user, fault.Conflict("there is already a user named %s", user.Name)
		}
	}
	if err := a.Store.PutAccount(ctx, access.Account{User: user, Password: access.HashPassword(password)}); err != nil {
		return user, err
	}
	return user, a.audit(ctx, by, "user.create", user.Name, "role "+string(role))
}

func (a *Accounts) changeAccount(ctx context.Context, name string, change func(*access.Account) error) (access.Account, error) {
	a.lock.Lock()
	defer a.lock.Unlock()
	name, _ = access.UserName(name)
	account, err := a.Store.Account(ctx, name)
	if err != nil {
		return access.Account{}, err
	}
	if account == nil {
		return access.Account{}, errNoUser
	}
	if err := change(account); err != nil {
		return access.Account{}, err
	}
	return *account, a.Store.PutAccount(ctx, *account)
}

func setPassword(account *access.Account, password string) error {
	err := access.CheckPassword(account.Name, password)
	if err == nil {
		account.Password = access.HashPassword(password)
	}
	return err
}

// EditUser changes a user's role or password, whichever is not empty. A new password ends the user's sessions.
func (a *Accounts) EditUser(ctx context.Context, by access.Caller, name string, role access.Role, password string) (access.User, error) {
	var changes []string
	account, err := a.changeAccount(ctx, name, func(account *access.Account) error {
		self := by.IsUser && by.Name == account.Name
		switch {
		case role == "" && password == "":
			return fault.Invalid("role", "give a role, a password or both")
		case self && role != "" && role != account.Role:
			return fault.Conflict("you cannot change your own role; ask another admin")
		case self && password != "":
			return fault.Conflict("to change your own password, give the current one too")
		}
		if role != "" {
			account.Role, changes = role, append(changes, "role "+string(role))
		}
		if err := account.Check(); err != nil || password == "" {
			return err
		}
		changes = append(changes, "a new password")
		return setPassword(account, password)
	})
	if err != nil {
		return account.User, err
	}
	return account.User, a.audit(ctx, by.String(), "user.edit", account.Name, strings.Join(changes, ", "))
}

// RemoveUser deletes a user, which ends the user's sessions.
func (a *Accounts) RemoveUser(ctx context.Context, by access.Caller, name string) error {
	if name, _ = access.UserName(name); by.IsUser && by.Name == name {
		return fault.Conflict("you cannot remove yourself; ask another admin")
	}
	a.lock.Lock()
	defer a.lock.Unlock()
	found, err := a.Store.DeleteAccount(ctx, name)
	if err != nil {
		return err
	}
	if !found {
		return errNoUser
	}
	return a.audit(ctx, by.String(), "user.remove", name, "")
}
