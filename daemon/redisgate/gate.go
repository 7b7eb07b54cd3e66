// Package redisgate admits edges on other hosts to a Redis on loopback. Redis cannot tie a user to an address, so
// a port of its own would offer every user to the network. The gate speaks TLS, and lets one user in.
package redisgate

import (
	"bufio"
	"bytes"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/tideweir/tideweir/daemon/redisurl"
)

const (
	loginTimeout = 5 * time.Second
	// longestWord bounds what is held in memory: a login's parts, and a command's name.
	longestWord = 256
	bufferSize  = 16 << 10
	refusal     = "-WRONGPASS this port admits only the edges' user, with AUTH as the first command\r\n"
)

var errRefused = errors.New("not an edge's command")

// Gate stands in front of one Redis.
type Gate struct {
	// Redis is the server's address.
	Redis    string
	Login    redisurl.Login
	Identity Identity
}

// Serve carries connections until ctx ends, and then closes them and the listener.
func (g Gate) Serve(ctx context.Context, listener net.Listener) {
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	config := &tls.Config{Certificates: []tls.Certificate{g.Identity.pair}, MinVersion: tls.VersionTLS12}
	var open sync.WaitGroup
	defer open.Wait()
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of file descriptors, for the moment
			time.Sleep(50 * time.Millisecond)
			continue
		}
		open.Go(func() {
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			g.carry(tls.Server(conn, config))
		})
	}
}

func (g Gate) carry(edge net.Conn) {
	defer edge.Close()
	_ = edge.SetDeadline(time.Now().Add(loginTimeout))
	commands := bufio.NewReaderSize(edge, bufferSize)
	if !g.logsIn(commands) {
		_, _ = io.WriteString(edge, refusal)
		return
	}
	_ = edge.SetDeadline(time.Time{})

	server, err := net.DialTimeout("tcp", g.Redis, loginTimeout)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(edge, server)
		edge.Close()
	}()
	out := bufio.NewWriterSize(server, bufferSize)
	writeLength(out, '*', 3)
	for _, word := range []string{"auth", g.Login.User, g.Login.Password} {
		writeWord(out, []byte(word))
	}
	for out.Flush() == nil && copyCommand(out, commands) == nil { //nolint:revive // the work is in the condition
	}
}

func (g Gate) logsIn(in *bufio.Reader) bool {
	if count, err := readLength(in, '*'); err != nil || count != 3 {
		return false
	}
	var words [3][]byte
	for i := range words {
		var err error
		if words[i], err = readWord(in); err != nil {
			return false
		}
	}
	return bytes.EqualFold(words[0], []byte("auth")) && string(words[1]) == g.Login.User &&
		subtle.ConstantTimeCompare(words[2], []byte(g.Login.Password)) == 1
}

// copyCommand writes the framing anew, so that Redis cannot find other commands in the bytes than the gate did.
func copyCommand(out *bufio.Writer, in *bufio.Reader) error {
	count, err := readLength(in, '*')
	if err != nil || count == 0 {
		return errRefused
	}
	// An ACL cannot deny these, and each changes the connection's user.
	name, err := readWord(in)
	if err != nil || bytes.ContainsFunc(name, isNotLetter) ||
		bytes.EqualFold(name, []byte("auth")) || bytes.EqualFold(name, []byte("hello")) || bytes.EqualFold(name, []byte("reset")) {
		return errRefused
	}
	writeLength(out, '*', count)
	writeWord(out, name)
	for range count - 1 {
		length, err := readLength(in, '$')
		if err != nil {
			return err
		}
		writeLength(out, '$', length)
		if _, err := io.CopyN(out, in, int64(length+len(lineEnd))); err != nil {
			return err
		}
	}
	return nil
}

func isNotLetter(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }

const lineEnd = "\r\n"

func readLength(in *bufio.Reader, kind byte) (int, error) {
	line, err := in.ReadSlice('\n')
	if err != nil || line[0] != kind {
		return 0, errRefused
	}
	length, err := strconv.ParseUint(string(bytes.TrimSuffix(line[1:], []byte(lineEnd))), 10, 29)
	return int(length), err
}

func readWord(in *bufio.Reader) ([]byte, error) {
	length, err := readLength(in, '$')
	if err != nil || length > longestWord {
		return nil, errRefused
	}
	word := make([]byte, length+len(lineEnd))
	_, err = io.ReadFull(in, word)
	return word[:length], err
}

// A bufio.Writer keeps its first error for Flush.

func writeLength(out *bufio.Writer, kind byte, length int) {
	line := strconv.AppendInt(append(out.AvailableBuffer(), kind), int64(length), 10)
	_, _ = out.Write(append(line, lineEnd...))
}

func writeWord(out *bufio.Writer, word []byte) {
	writeLength(out, '$', len(word))
	_, _ = out.Write(append(word, lineEnd...))
}
