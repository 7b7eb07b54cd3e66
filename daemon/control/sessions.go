package control

import (
	"context"
	"errors"
	"slices"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/fault"
)

// ErrWrongLogin does not say which part was wrong.
var ErrWrongLogin = errors.New("the name, password or token is wrong")

// What a password's seal is used for.
const sessionSeal, browserSeal = "session", "browser"

// Login is a session that has just begun.
type Login struct {
	access.Caller
	Secret string
	// Mark lets the browser show later that it has logged in as this user. It opens nothing.
	Mark string
}

// LogIn begins a user's session. Marks are those that the browser kept from earlier logins.
func (a *Accounts) LogIn(ctx context.Context, name, password string, from client.ID, marks []string) (Login, error) {
	name, possible := access.UserName(name)
	if !possible {
		return Login{}, ErrWrongLogin
	}
	account, err := a.Store.Account(ctx, name)
	if err != nil {
		return Login{}, err
	}
	attempt, hash := access.Attempt{Name: name, From: from}, access.NoPassword()
	if account != nil {
		hash = account.Password
		attempt.Regular = slices.ContainsFunc(marks, func(mark string) bool { return access.SameSecret(mark, hash.Seal(browserSeal)) })
	}
	right, err := a.gate.Try(attempt, a.Now(), func() bool { return hash.Matches(password) })
	if err != nil {
		return Login{}, err
	}
	if !right {
		if account != nil { // an unknown name may be a password in the wrong field
			a.log.Warn("a wrong password", "user", name, "from", from)
		}
		return Login{}, ErrWrongLogin
	}
	return a.beginAsUser(ctx, name, hash, "session.begin", from, func(account *access.Account) error {
		account.LastLogin = a.Now().UTC()
		return nil
	})
}

// ChangePassword ends every session of a user, and begins a new one.
func (a *Accounts) ChangePassword(ctx context.Context, by access.Caller, current, password string, from client.ID) (Login, error) {
	if !by.IsUser {
		return Login{}, fault.Conflict("a token has no password; log in as a user")
	}
	account, err := a.Store.Account(ctx, by.Name)
	if err != nil {
		return Login{}, err
	}
	if account == nil {
		return Login{}, errNoUser
	}
	right, err := a.gate.Try(access.Attempt{Name: by.Name, Regular: true}, a.Now(), func() bool { return account.Password.Matches(current) })
	if err != nil {
		return Login{}, err
	}
	if !right {
		return Login{}, fault.Invalid("current", "is not your password")
	}
	return a.beginAsUser(ctx, by.Name, account.Password, "user.password", from, func(account *access.Account) error {
		return setPassword(account, password)
	})
}

// beginAsUser changes an account and begins its session, if the password is still the one that was checked.
func (a *Accounts) beginAsUser(ctx context.Context, name string, checked access.PasswordHash, action string, from client.ID, change func(*access.Account) error) (Login, error) {
	account, err := a.changeAccount(ctx, name, func(account *access.Account) error {
		if account.Password.Seal(sessionSeal) != checked.Seal(sessionSeal) {
			return ErrWrongLogin
		}
		return change(account)
	})
	if err != nil {
		return Login{}, err
	}
	login := Login{Caller: userCaller(account), Mark: account.Password.Seal(browserSeal)}
	return a.begin(ctx, login, access.Session{User: name, Seal: account.Password.Seal(sessionSeal)}, action, from)
}

// LogInWithToken begins a session that has a token's role, and ends if the token does. It is never limited:
// a token cannot be guessed, and is the way in when all else fails.
func (a *Accounts) LogInWithToken(ctx context.Context, secret string, from client.ID) (Login, error) {
	caller, err := a.Authenticate(ctx, secret)
	switch {
	case err != nil:
		return Login{}, err
	case caller == nil:
		return Login{}, ErrWrongLogin
	case caller.Role == access.Node:
		return Login{}, fault.Invalid("token", "is a node's, which can only fetch the bundle")
	}
	return a.begin(ctx, Login{Caller: *caller}, access.Session{TokenHash: access.Hash(secret)}, "session.begin", from)
}

func (a *Accounts) begin(ctx context.Context, login Login, session access.Session, action string, from client.ID) (Login, error) {
	session.Expires = a.Now().UTC().Add(access.SessionLength)
	login.Secret, login.Expires = access.NewSecret("tws-"), session.Expires
	if err := a.Store.PutSession(ctx, access.Hash(login.Secret), session); err != nil {
		return Login{}, err
	}
	return login, a.audit(ctx, login.String(), action, login.Name, "from "+from.String())
}

func userCaller(account access.Account) access.Caller {
	return access.Caller{Name: account.Name, Role: account.Role, IsUser: true}
}

// Resume returns the caller whose session has a secret, or nil.
func (a *Accounts) Resume(ctx context.Context, secret string) (caller *access.Caller, err error) {
	session, err := a.Store.Session(ctx, access.Hash(secret))
	if err != nil || session == nil || !a.Now().Before(session.Expires) {
		return nil, err
	}
	if session.User == "" {
		caller, err = a.tokenCaller(ctx, session.TokenHash)
	} else {
		var account *access.Account
		if account, err = a.Store.Account(ctx, session.User); account != nil && account.Password.Seal(sessionSeal) == session.Seal {
			caller = new(userCaller(*account))
		}
	}
	if caller != nil {
		caller.Expires = session.Expires
	}
	return caller, err
}

// LogOut ends the session that has a secret.
func (a *Accounts) LogOut(ctx context.Context, secret string) error {
	return a.Store.DeleteSession(ctx, access.Hash(secret))
}
