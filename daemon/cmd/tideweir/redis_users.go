package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/redisurl"
	"github.com/tideweir/tideweir/daemon/store/acl"
)

func redisUsersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "redis-users", Short: "Print the lines for redis.conf that define the users in redis_url and edge_redis_url", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			v, err := readSettings(cmd)
			if err != nil {
				return err
			}
			forSentinels, _ := cmd.Flags().GetBool("sentinel")
			lines, err := redisUsers(v.GetString("redis_url"), v.GetString("edge_redis_url"), forSentinels)
			if err != nil {
				return err
			}
			if noDefault, _ := cmd.Flags().GetBool("no-default-user"); noDefault {
				if len(lines) < 2 {
					return errors.New("the daemon logs in as the default user; give redis_url a user of its own first")
				}
				lines = append(lines, acl.NoDefaultUser)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(lines, "\n"))
			return err
		},
	}
	cmd.Flags().Bool("sentinel", false, "print those for sentinel.conf instead")
	cmd.Flags().Bool("no-default-user", false, "add the line that turns the default user off")
	cmd.MarkFlagsMutuallyExclusive("sentinel", "no-default-user")
	return cmd
}

var plainName = regexp.MustCompile(`^[\w.@-]+$`)

// redisUsers leaves the default user alone, since others may depend on it.
func redisUsers(daemonURL, edgeURL string, forSentinels bool) (lines []string, err error) {
	if daemonURL == "" || edgeURL == "" {
		return nil, errors.New("set redis_url, and edge_redis_url with a user and a password of its own, such as redis://tideweir-edge:PASSWORD@host")
	}
	daemon, err := redisurl.Parse(daemonURL)
	if err != nil {
		return nil, fmt.Errorf("redis_url: %w", err)
	}
	edge, err := redisurl.Parse(edgeURL)
	if err != nil {
		return nil, fmt.Errorf("edge_redis_url: %w", err)
	}
	logins, define := []redisurl.Login{daemon.Login, edge.Login}, []func(name, password string) string{acl.DaemonUser, acl.EdgeUser}
	if forSentinels {
		logins, define = []redisurl.Login{daemon.SentinelLogin, edge.SentinelLogin}, []func(name, password string) string{acl.SentinelUser, acl.SentinelUser}
	}
	isDefault := func(login redisurl.Login) bool { return login.User == "" || login.User == "default" }
	switch {
	case forSentinels && isDefault(edge.SentinelLogin):
		return nil, errors.New("edge_redis_url needs a sentinel_user and a sentinel_password")
	case !forSentinels && (isDefault(edge.Login) || edge.Login.User == daemon.Login.User || edge.Login.Password == daemon.Login.Password):
		return nil, errors.New("edge_redis_url needs a user and a password of its own, which are neither the default user's nor redis_url's")
	}
	for i, login := range logins {
		if isDefault(login) {
			continue
		}
		if !plainName.MatchString(login.User) || login.Password == "" {
			return nil, errors.New("each user needs a password, and a name of letters, digits and _ . @ -")
		}
		lines = append(lines, define[i](login.User, login.Password))
	}
	return slices.Compact(lines), nil
}
