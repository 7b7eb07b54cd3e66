package llmwire_test

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

// meters sends the calls that take different ways through Nginx, and checks their bytes and their charges.
func meters(t *testing.T, c caller, prefix string) {
	t.Helper()
	// Larger than client_body_buffer_size, so Nginx keeps it in a file.
	inFile := `{"model":"cheap","stream":true,"messages":[{"role":"user","content":"` + strings.Repeat(word, 200_000) + `"}]}`
	for _, body := range []string{plainChat, streamChat, inFile} {
		reply := c.post(prefix+chatPath, body, fiftyAndThirty)
		require.Equal(t, 200, reply.Status, reply.Body)
		assert.Contains(t, reply.Body, standin.DefaultText)
		assert.Equal(t, body == plainChat, strings.Contains(reply.Body, "prompt_tokens"), "usage is shown only where it was asked for")
		assert.True(t, strings.Contains(string(c.received().Body), body[1:len(body)-1]), "the body arrives whole")
	}
	assert.Equal(t, charge{Input: 3 * 50, Output: 3 * 30}, c.charged(3))
}

func TestCallsAreMeteredOverEveryTransport(t *testing.T) {
	t.Parallel()
	stack := rig.Start(t, plans+usualRoutes)
	secure := httptest.NewUnstartedServer(stack.Upstream)
	secure.EnableHTTP2 = true
	secure.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	key, err := x509.MarshalPKCS8PrivateKey(secure.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)

	socket := filepath.Join(rig.OpenDir(t), "llm")
	listener, err := net.Listen("unix", socket)
	require.NoError(t, err)
	require.NoError(t, os.Chmod(socket, 0o666))
	local := &httptest.Server{Listener: listener, Config: &http.Server{Handler: stack.Upstream}}
	local.Start()
	t.Cleanup(local.Close)

	overTLS := rig.Address(rig.FreePort(t))
	g := gateway{stack, stack.Nginx(rig.Conf{
		Files: map[string]string{
			"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})),
			"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		},
		Server: `listen ` + overTLS + ` ssl http2; ssl_certificate FOLDER/cert.pem; ssl_certificate_key FOLDER/key.pem;
proxy_ssl_verify on; proxy_ssl_trusted_certificate FOLDER/cert.pem; proxy_ssl_server_name on;
location /            { ` + proxied + ` }
location /https/      { ` + guarded + ` proxy_ssl_name example.com; proxy_pass ` + secure.URL + `; }
location /impostor/   { ` + guarded + ` proxy_ssl_name other.test; proxy_pass ` + secure.URL + `; }
location /unix/       { ` + guarded + ` proxy_pass http://unix:` + socket + `; }
location /unbuffered/ { ` + proxied + ` proxy_request_buffering off; }`,
	})}

	each(t, g, "roomy", map[string]string{
		"an https upstream": "/https", "an upstream on a Unix socket": "/unix", "with no request buffering": "/unbuffered",
	}, meters)
	t.Run("an upstream that fails verification is charged nothing", func(t *testing.T) {
		c := g.caller(t, "roomy")
		g.node.Log.Expect(`upstream SSL certificate does not match`)
		assert.Equal(t, 502, c.post("/impostor"+chatPath, plainChat, fiftyAndThirty).Status)
		assert.Equal(t, charge{Failed: 1}, c.charged(1))
	})

	browser := *g.node
	browser.URL, browser.Client = "https://"+overTLS, secure.Client()
	g.node = &browser
	t.Run("a client on HTTP/2 and TLS", func(t *testing.T) { meters(t, g.caller(t, "roomy"), "/https") })
	t.Run("a stream that is reset or cut off leaves the others on its HTTP/2 connection alone", func(t *testing.T) {
		kept, leaving, poor := g.caller(t, "roomy"), g.caller(t, "roomy"), g.caller(t, "tight")
		stalling := standin.Script{Input: 50, Output: 30, Events: 20, Text: word, StallAfter: 10, Gate: kept.id}
		response, err := browser.Client.Do(kept.request(http.MethodPost, chatPath, streamChat, stalling))
		require.NoError(t, err)
		defer response.Body.Close()
		require.Equal(t, 2, response.ProtoMajor)

		stream := leaving.open(chatPath, streamChat, stalling)
		readWords(t, stream, 10)
		require.NoError(t, stream.Close())
		assert.InDelta(t, 10, leaving.charged(1).EstimatedOutput, 4)
		assert.Zero(t, get[api.KeyStanding](leaving, "").Running)

		// An SDK stops at the error too. While other streams are open, Nginx may be slow to send the reset after it.
		cut := poor.open(chatPath, streamChat, standin.Script{Events: 2000, Text: word, StallAfter: 1999, Gate: "never"})
		for lines := bufio.NewScanner(cut); !strings.Contains(lines.Text(), "used up the key's quota"); {
			require.True(t, lines.Scan(), "the stream ended with no error event")
		}
		assert.Positive(t, poor.charged(1).EstimatedOutput)

		g.Upstream.Release(kept.id)
		text, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		assert.Contains(t, string(text), done)
		assert.Equal(t, chargedExactly, kept.charged(1))
	})
}
