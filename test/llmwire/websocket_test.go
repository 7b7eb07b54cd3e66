package llmwire_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/test/rig"
)

func echoOverWebSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close(websocket.StatusNormalClosure, "")
	for {
		kind, message, err := socket.Read(r.Context())
		if err != nil || socket.Write(r.Context(), kind, message) != nil {
			return
		}
	}
}

// dial returns the status of a handshake, and the socket if that is 101.
func (c caller) dial(client, path string) (*websocket.Conn, int) {
	c.t.Helper()
	header := http.Header{rig.ClientHeader: {client}, "Authorization": {"Bearer " + c.secret}}
	socket, response, err := websocket.Dial(c.t.Context(), c.node.URL+path, &websocket.DialOptions{HTTPHeader: header}) //nolint:bodyclose // Dial does
	require.NotNil(c.t, response, err)
	if socket != nil {
		c.t.Cleanup(func() { _ = socket.CloseNow() })
	}
	return socket, response.StatusCode
}

func echoes(t *testing.T, socket *websocket.Conn, message string) {
	t.Helper()
	require.NotNil(t, socket)
	require.NoError(t, socket.Write(t.Context(), websocket.MessageText, []byte(message)))
	_, echo, err := socket.Read(t.Context())
	require.NoError(t, err)
	require.Equal(t, message, string(echo))
}

func TestWebSockets(t *testing.T) {
	t.Parallel()
	upstream := httptest.NewServer(http.HandlerFunc(echoOverWebSocket))
	t.Cleanup(upstream.Close)
	upgraded := `proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade; proxy_pass ` + upstream.URL + ";"
	g := start(t, `routes:
  - {name: realtime, prefix: /v1/, guards: [llm], llm: {flat_charges: {realtime: {tokens: 700}}}}
  - {name: chatroom, prefix: /room, limit: {rate: 1/h, burst: 2}}`, rig.Conf{Server: `
location /    { include BUNDLE/guard.conf; proxy_http_version 1.1; ` + upgraded + ` }
location /v1/ { ` + guarded + upgraded + ` }`})

	t.Run("handshakes are limited and banned, and messages are not", func(t *testing.T) {
		c := g.caller(t, "roomy")
		for range 2 {
			socket, _ := c.dial("198.51.100.1", "/room")
			for range 10 {
				echoes(t, socket, "hello")
			}
		}
		_, status := c.dial("198.51.100.1", "/room")
		assert.Equal(t, 429, status)

		open, _ := c.dial("198.51.100.2", "/room")
		g.Do(http.MethodPost, "/bans", api.NewVerdict{Target: "198.51.100.2"})
		g.Sync()
		_, status = c.dial("198.51.100.2", "/room")
		assert.Equal(t, 403, status)
		echoes(t, open, "a ban closes no socket")
	})
	t.Run("an LLM's needs a key, holds a slot through a reload, and is charged once", func(t *testing.T) {
		c := g.caller(t, "roomy")
		_, status := caller{gateway: g, t: t, secret: "unknown"}.dial("198.51.100.3", "/v1/realtime")
		assert.Equal(t, 401, status)

		socket, _ := c.dial("198.51.100.3", "/v1/realtime")
		echoes(t, socket, data(`{"usage":`+counts(1, 1)+`}`))
		g.node.Reload()
		echoes(t, socket, done)
		assert.EqualValues(t, 1, get[api.KeyStanding](c, "").Running)

		require.NoError(t, socket.Close(websocket.StatusNormalClosure, ""))
		assert.Equal(t, charge{Input: 700, EstimatedInput: 700}, c.charged(1))
		assert.Zero(t, get[api.KeyStanding](c, "").Running)
	})
}
