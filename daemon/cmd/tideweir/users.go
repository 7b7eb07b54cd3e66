package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
)

const maxPasswordBytes = 4096

func usersCommand() *cobra.Command {
	add := clientCommand("add NAME", "Add a user of the console; the password is asked for, or read from standard input", func(s session, args []string) error {
		password, err := s.readPassword()
		if err != nil {
			return err
		}
		return show(s, http.MethodPost, "/users", api.NewUser{Name: args[0], Role: access.Role(s.flag("role")), Password: password}, func(u access.User) {
			s.printf("%s can log in at %s/\n", u.Name, s.daemon.URL)
		})
	})
	add.Flags().String("role", "", "admin, read-only or promos")
	cobra.CheckErr(add.MarkFlagRequired("role"))
	edit := func(s session, name string, change api.UserEdit) error {
		return show(s, http.MethodPatch, "/users/"+url.PathEscape(name), change, func(access.User) { s.printf("Changed.\n") })
	}
	return group("users",
		lister("List the users of the console", "/users", "NAME ROLE CREATED LAST_LOGIN", func(u access.User) []any { return []any{u.Name, u.Role, u.Created, u.LastLogin} }),
		add,
		clientCommand("password NAME", "Set a user's password, and end the user's sessions", func(s session, args []string) error {
			password, err := s.readPassword()
			if err != nil {
				return err
			}
			return edit(s, args[0], api.UserEdit{Password: password})
		}),
		clientCommand("role NAME ROLE", "Change a user's role", func(s session, args []string) error {
			return edit(s, args[0], api.UserEdit{Role: access.Role(args[1])})
		}),
		clientCommand("remove NAME", "Remove a user", func(s session, args []string) error {
			return s.remove("/users/"+url.PathEscape(args[0]), "Removed.")
		}),
	)
}

// readPassword takes none from the command line, which anyone on the machine can read.
func (s session) readPassword() (string, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		content, err := readInput(s.Command, "-", maxPasswordBytes)
		if err == nil && len(content) == 0 {
			err = errors.New("no password came on standard input")
		}
		return strings.TrimRight(string(content), "\r\n"), err
	}
	password, err := askUnseen(s.Context(), "Password: ")
	if err != nil {
		return "", err
	}
	again, err := askUnseen(s.Context(), "Again: ")
	if err == nil && again != password {
		err = errors.New("the two passwords differ")
	}
	return password, err
}

// askUnseen also ends on Ctrl-C, which main has taken over, and then turns the terminal's echo back on.
func askUnseen(ctx context.Context, prompt string) (string, error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	fmt.Fprint(os.Stderr, prompt)
	defer fmt.Fprintln(os.Stderr)
	var typed []byte
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = term.ReadPassword(terminal)
		done <- err
	}()
	select {
	case err := <-done:
		return string(typed), err
	case <-ctx.Done():
		return "", errors.Join(errors.New("interrupted"), term.Restore(terminal, before))
	}
}
