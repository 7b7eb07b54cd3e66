package main

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
)

func tokensCommand() *cobra.Command {
	create := clientCommand("create NAME", "Make an API token and print its secret", func(s session, args []string) error {
		return show(s, http.MethodPost, "/tokens", api.NewToken{Name: args[0], Role: access.Role(s.flag("role"))}, func(t api.IssuedToken) {
			s.notef("The secret of %s is shown this once:", t.ID)
			s.printf("%s\n", t.Secret)
		})
	})
	create.Flags().String("role", "", "admin, read-only, node or promos")
	cobra.CheckErr(create.MarkFlagRequired("role"))
	return group("tokens",
		lister("List the API tokens", "/tokens", "ID NAME ROLE CREATED", func(t access.Token) []any { return []any{t.ID, t.Name, t.Role, t.Created} }),
		create,
		clientCommand("revoke ID", "Revoke an API token", func(s session, args []string) error {
			return s.remove("/tokens/"+url.PathEscape(args[0]), "Revoked.")
		}),
	)
}

func auditCommand() *cobra.Command {
	return lister("List every change, newest first", "/audit", "TIME BY ACTION TARGET DETAIL",
		func(c access.Change) []any { return []any{c.Time, c.By, c.Action, c.Target, c.Detail} })("audit")
}

func nodesCommand() *cobra.Command {
	return group("nodes",
		lister("List the Nginx nodes", "/nodes", "ID HOST VERSION SEEN POLICY HEALTH ERRORS", func(n api.NodeState) []any {
			return []any{n.ID, n.Host, n.Version, time.Unix(n.Seen, 0), n.Policy, n.Health, n.Errors}
		}),
		clientCommand("forget ID", "Forget a node that has been taken out of service", func(s session, args []string) error {
			return s.remove("/nodes/"+url.PathEscape(args[0]), "Forgotten.")
		}),
	)
}

func openAPICommand() *cobra.Command {
	return &cobra.Command{
		Use: "openapi", Short: "Print the API's OpenAPI file; no daemon is needed", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			described, err := api.Describe(version)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", described)
			}
			return err
		},
	}
}
