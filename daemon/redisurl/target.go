// Package redisurl reads the URL that names a Redis, in any topology, and connects to what it names.
package redisurl

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Topology is how a Redis's servers are arranged.
type Topology string

const (
	Standalone Topology = "standalone"
	Sentinel   Topology = "sentinel"
	Cluster    Topology = "cluster"
)

// Login is empty for a server that asks for none. With no user, the password is the default user's.
type Login struct{ User, Password string }

// Target is a Redis, and what it takes to use it.
type Target struct {
	Topology Topology
	// Addresses are the one server, the Sentinels, or some of the Cluster's nodes, each as host:port.
	Addresses []string
	// Socket is the path of a Unix socket, in place of Addresses.
	Socket string
	// Primary is the name under which the Sentinels watch it.
	Primary  string
	Database int

	Login, SentinelLogin Login
	// TLS is nil for plain connections.
	TLS *TLS
}

// No error repeats a part of the URL, which with a stray character could be a part of the password.
var (
	errForm = errors.New("the Redis URL is not of the form redis://[user]:password@host:port/db; " +
		"in a password, write / ? # % and spaces as %2F %3F %23 %25 and %20")
	errScheme = errors.New("the Redis URL must begin with redis://, redis+sentinel://, redis+cluster://, " +
		"one of those with rediss for TLS, or unix://")
)

// Parse reads a URL, and the certificate files that it names.
func Parse(text string) (Target, error) {
	scheme, rest, hasScheme := strings.Cut(text, "://")
	protocol, topology, _ := strings.Cut(scheme, "+")
	t := Target{Topology: cmp.Or(Topology(topology), Standalone)}
	known := protocol == "redis" || protocol == "rediss" || scheme == "unix"
	if !hasScheme || !known || strings.HasSuffix(scheme, "+") || !slices.Contains([]Topology{Standalone, Sentinel, Cluster}, t.Topology) {
		return Target{}, errScheme
	}

	// net/url takes one host only, so the list is cut out first.
	end := strings.IndexAny(rest+"/", "/?#")
	start := strings.LastIndex(rest[:end], "@") + 1
	hosts := rest[start:end]
	parsed, err := url.Parse("redis://" + rest[:start] + "host" + rest[end:])
	if err != nil || parsed.Fragment != "" {
		return Target{}, errForm
	}
	options, err := url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return Target{}, errForm
	}
	t.Login.User = parsed.User.Username()
	t.Login.Password, _ = parsed.User.Password()

	if scheme == "unix" {
		err = t.readSocket(hosts, parsed.Path, options)
	} else if err = t.readHosts(hosts); err == nil {
		err = t.readPath(strings.Trim(parsed.Path, "/"))
	}
	if err == nil && protocol == "rediss" {
		t.TLS, err = readTLS(options)
	}
	if err != nil {
		return Target{}, err
	}
	if t.Topology == Sentinel {
		t.SentinelLogin = Login{take(options, "sentinel_user"), take(options, "sentinel_password")}
	}
	if len(options) > 0 {
		return Target{}, errors.New("the Redis URL has an option that its scheme does not take: rediss takes ca_file, server_name, " +
			"cert_file and key_file; +sentinel takes sentinel_user and sentinel_password; unix takes db")
	}
	return t, nil
}

// take removes an option, so that those which nothing has read are left.
func take(options url.Values, name string) string {
	defer options.Del(name)
	return options.Get(name)
}

func (t *Target) readSocket(hosts, path string, options url.Values) error {
	if hosts != "" || path == "" {
		return errors.New("the Redis URL is not of the form unix://[user:password@]/path/of/the/socket")
	}
	t.Socket = path
	return t.readDatabase(take(options, "db"))
}

func (t *Target) readHosts(hosts string) error {
	usualPort := "6379"
	if t.Topology == Sentinel {
		usualPort = "26379"
	}
	for host := range strings.SplitSeq(hosts, ",") {
		parsed, err := url.Parse("redis://" + host)
		bareIPv6 := strings.Count(host, ":") > 1 && host[0] != '['
		if err != nil || parsed.Hostname() == "" || bareIPv6 {
			return errForm
		}
		port := cmp.Or(parsed.Port(), usualPort)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return errForm
		}
		t.Addresses = append(t.Addresses, net.JoinHostPort(parsed.Hostname(), port))
	}
	if t.Topology == Standalone && len(t.Addresses) > 1 {
		return errors.New("a Redis URL with several hosts must begin with redis+sentinel:// or redis+cluster://")
	}
	return nil
}

func (t *Target) readPath(path string) error {
	if strings.Contains(path, "@") { // the end of a password with a slash, which would be logged as the primary's name
		return errForm
	}
	if t.Topology == Sentinel {
		if t.Primary, path, _ = strings.Cut(path, "/"); t.Primary == "" {
			return errors.New("the Redis URL must name the primary that the Sentinels watch, as in redis+sentinel://host1,host2/mymaster")
		}
	}
	return t.readDatabase(path)
}

func (t *Target) readDatabase(digits string) error {
	number, err := strconv.ParseUint(cmp.Or(digits, "0"), 10, 31)
	if err != nil {
		return errForm
	}
	if t.Database = int(number); t.Database != 0 && t.Topology == Cluster {
		return errors.New("in a Cluster only database 0 can be used; leave the number out of the Redis URL")
	}
	return nil
}

// String says where the Redis is, and holds no secret.
func (t Target) String() string {
	where := cmp.Or(t.Socket, strings.Join(t.Addresses, ","))
	if t.Topology == Sentinel {
		return fmt.Sprintf("%s (Sentinels of %s)", where, t.Primary)
	}
	return where
}
