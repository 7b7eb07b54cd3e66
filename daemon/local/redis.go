package local

import (
	"bufio"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/tideweir/tideweir/daemon/store/acl"
)

// Redis is a private redis-server: on loopback, behind a password, with every write kept on disk.
type Redis struct {
	Dir      string `json:"-"`
	Port     int    `json:"port"`
	Password string `json:"password"`
}

// Address returns the host and port.
func (r Redis) Address() string { return fmt.Sprint("127.0.0.1:", r.Port) }

// URL returns the address with the password.
func (r Redis) URL() string { return "redis://:" + r.Password + "@" + r.Address() }

// EdgeUser is the name under which edges log in.
const EdgeUser = "tideweir-edge"

// EdgePassword is derived from the daemon's, and does not give it away.
func (r Redis) EdgePassword() string {
	mac := hmac.New(sha256.New, []byte(r.Password))
	mac.Write([]byte(EdgeUser))
	return hex.EncodeToString(mac.Sum(nil))
}

// EdgeURL returns the address with the login of a user who can do an edge's work and no more.
func (r Redis) EdgeURL() string {
	return "redis://" + EdgeUser + ":" + r.EdgePassword() + "@" + r.Address()
}

// Start returns once the server has loaded its data.
func (r Redis) Start(ctx context.Context) (*Process, error) {
	program, err := findProgram("redis-server", "redis-server", "valkey-server")
	if err != nil {
		return nil, err
	}
	if _, err := CheckFree(r.Address(), "the private Redis", "--redis-port"); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return nil, err
	}
	// In a file, because anyone can read a command line.
	conf := filepath.Join(r.Dir, "redis.conf")
	settings := fmt.Appendf(nil, "bind 127.0.0.1\nport %d\nrequirepass %s\nappendonly yes\nsave \"\"\nmaxmemory-policy noeviction\n%s\n",
		r.Port, r.Password, acl.EdgeUser(EdgeUser, r.EdgePassword()))
	if err := os.WriteFile(conf, settings, 0o600); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(filepath.Join(r.Dir, "redis.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	process, err := start(ctx, log, r.answers, program, conf, "--dir", r.Dir)
	if err != nil {
		return nil, fmt.Errorf("%w; it must be Redis 7 or later, or Valkey; see %s", err, log.Name())
	}
	return process, nil
}

// answers asks by hand, because a client library would log each failed attempt.
func (r Redis) answers() bool {
	conn, err := net.DialTimeout("tcp", r.Address(), time.Second)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	fmt.Fprintf(conn, "AUTH %s\r\nDBSIZE\r\n", r.Password)
	lines := bufio.NewScanner(conn)
	return lines.Scan() && lines.Text() == "+OK" && lines.Scan() && lines.Text()[0] == ':'
}
