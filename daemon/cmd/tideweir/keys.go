package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/sheet"
	"github.com/tideweir/tideweir/daemon/usage"
)

const keyHeader = "ID NAME PLAN GROUP EXPIRES REVOKED"

func keyRow(k key.Key) []any { return []any{k.ID, k.Name, k.Plan, k.Group, k.Expires, k.Revoked} }

func keyPath(id string) string { return "/keys/" + url.PathEscape(id) }

func (s session) describeKey(k key.Key) { table(s, keyHeader, []key.Key{k}, keyRow) }

// describeIssued prints the secret alone, so that a shell can capture it.
func (s session) describeIssued(issued control.Issued) {
	if s.flag("secret-stdin") == "true" {
		s.printf("%s\n", issued.ID)
		return
	}
	s.notef("The secret of %s is shown this once:", issued.ID)
	s.printf("%s\n", issued.Secret)
}

// bodyFromFlags returns the flags of the command's own that were set, under their names.
func (s session) bodyFromFlags() (body map[string]any, err error) {
	body = map[string]any{}
	s.Flags().Visit(func(flag *pflag.Flag) {
		switch value := flag.Value.String(); flag.Name {
		case "json", "url", "config", "data-dir":
		case "secret-stdin":
			secret, readErr := readInput(s.Command, "-", 1024)
			if body["secret"], err = strings.TrimSpace(string(secret)), errors.Join(err, readErr); body["secret"] == "" {
				err = errors.Join(err, errors.New("--secret-stdin: standard input is empty"))
			}
		case "overrides", "tokens", "budget":
			if body[flag.Name] = json.RawMessage(value); !json.Valid([]byte(value)) {
				err = errors.Join(err, errors.New("--"+flag.Name+" is not valid: "+flag.Usage))
			}
		default:
			body[flag.Name] = value
		}
	})
	return body, err
}

func addKeyFlags(cmd *cobra.Command) {
	cmd.Flags().String("plan", "", "a plan of the policy")
	cmd.Flags().String("group", "", "a group of the policy, whose quota the key shares")
	cmd.Flags().String("scope", "", "what the key is for: ai-workflow, a scope of the policy, or any label")
	cmd.Flags().String("expires", "", "RFC 3339 time, with an offset")
	cmd.Flags().String("overrides", "", `fields of a plan, as JSON such as '{"tokens": {"day": 1000}}'`)
}

// keyChange makes a command that sends its flags to a path beneath one key.
func keyChange[T any](use, short, method, suffix string, describe func(session, T)) *cobra.Command {
	return clientCommand(use, short, func(s session, args []string) error {
		body, err := s.bodyFromFlags()
		if err != nil {
			return err
		}
		return show(s, method, keyPath(args[0])+suffix, body, func(reply T) { describe(s, reply) })
	})
}

func keysCommand() *cobra.Command {
	create := clientCommand("create NAME", "Issue a key and print its secret", func(s session, args []string) error {
		body, err := s.bodyFromFlags()
		if err != nil {
			return err
		}
		body["name"] = args[0]
		return show(s, http.MethodPost, "/keys", body, s.describeIssued)
	})
	addKeyFlags(create)
	cobra.CheckErr(create.MarkFlagRequired("plan"))

	edit := keyChange("edit ID", "Change a key", http.MethodPatch, "", session.describeKey)
	addKeyFlags(edit)
	edit.Flags().String("name", "", "a new name")

	rotate := keyChange("rotate ID", "Give a key a new secret", http.MethodPost, "/rotate", session.describeIssued)
	rotate.Flags().String("overlap", "24h", "how long earlier secrets go on working; 0 for not at all")
	for _, cmd := range []*cobra.Command{create, rotate} {
		cmd.Flags().Bool("secret-stdin", false, "read the secret from standard input instead of making one")
	}

	topUp := keyChange("top-up ID", "Raise a key's limits for this day or month", http.MethodPost, "/top-ups", session.describeKey)
	topUp.Flags().String("window", "month", "day or month")
	topUp.Flags().String("tokens", "", "a whole number")
	topUp.Flags().String("budget", "", "an amount such as 2.50")
	topUp.Flags().String("id", "", "your own id for the top-up, so that repeating it is safe")

	return group("keys", lister("List the LLM keys", "/keys", keyHeader, keyRow),
		create, edit, rotate, topUp,
		keyChange("confirm ID", "Accept a jump in use as the key's new level", http.MethodPost, "/anomaly/confirm", session.describeKey),
		keyChange("clear ID", "Dismiss a jump in use as a one-off", http.MethodPost, "/anomaly/clear", session.describeKey),
		clientCommand("revoke ID", "Stop a key for good", func(s session, args []string) error { return s.remove(keyPath(args[0]), "Revoked.") }),
		clientCommand("show ID", "Show how much of a key's quota is used", showKey),
		clientCommand("calls ID", "List a key's latest calls", showCalls),
		clientCommand("import FILE", "Issue or import the keys in a CSV file, all or none", importKeys),
	)
}

func showKey(s session, args []string) error {
	of := func(used, limit any) string {
		if text(limit) == "0" {
			return text(used)
		}
		return text(used) + " of " + text(limit)
	}
	return show(s, http.MethodGet, keyPath(args[0]), nil, func(k api.KeyStanding) {
		s.describeKey(k.Key)
		s.printf("\nCalls running: %d\n\n", k.Running)
		table(s, "OWNER MODEL WINDOW REQUESTS TOKENS SPENT", k.Windows, func(w usage.Standing) []any {
			return []any{w.Owner, w.Model, w.Window, of(w.Requests, w.RequestLimit), of(w.Tokens, w.TokenLimit), of(w.Spent, w.Budget)}
		})
	})
}

func showCalls(s session, args []string) error {
	return show(s, http.MethodGet, keyPath(args[0])+"/calls", nil, func(calls api.List[usage.Call]) {
		table(s, "TIME MODEL STATUS INPUT OUTPUT ESTIMATED COST REQUEST_ID", calls.Items, func(c usage.Call) []any {
			return []any{c.Time, c.Model, c.Status, c.InputTokens, c.OutputTokens, c.Estimated, c.Cost, c.RequestID}
		})
	})
}

func importKeys(s session, args []string) error {
	content, err := readInput(s.Command, args[0], api.MaxImportBytes)
	if err != nil {
		return err
	}
	var written error
	err = show(s, http.MethodPost, "/key-imports", remote.Raw{ContentType: "text/csv", Content: content}, func(keys api.List[control.Issued]) {
		records := [][]string{{"id", "name", "plan", "group", "expires", "secret"}}
		for _, k := range keys.Items {
			expires, _ := k.Expires.MarshalText()
			if k.Expires.IsZero() {
				expires = nil
			}
			records = append(records, []string{k.ID, sheet.AsText(k.Name), k.Plan, k.Group, string(expires), k.Secret})
		}
		written = csv.NewWriter(s.OutOrStdout()).WriteAll(records)
	})
	return errors.Join(err, written)
}
