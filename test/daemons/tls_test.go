package daemons_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/test/rig"
)

// certify writes a new certificate, for a name that nothing here is reached by, and returns it.
func certify(t *testing.T, settings *instance.Settings) []byte {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{"tideweir.example.com"}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	settings.TLSCert, settings.TLSKey = filepath.Join(settings.DataDir, "cert.pem"), filepath.Join(settings.DataDir, "key.pem")
	require.NoError(t, os.WriteFile(settings.TLSCert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	require.NoError(t, os.WriteFile(settings.TLSKey, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certificate
}

func TestDaemonsServeTLSAndTakeUpARenewedCertificate(t *testing.T) {
	t.Parallel()
	s := &shop{Stack: rig.Start(t, shopPolicy, func(_ *rig.Stack, settings *instance.Settings) { certify(t, settings) }), t: t}
	assert.Equal(t, http.StatusBadRequest, s.Refused(http.MethodGet, "/policy", nil).Status, "plain HTTP")
	first := s.Daemon.Contact
	_, err := remote.Daemon{URL: first.URL, Token: first.Token}.Do(t.Context(), http.MethodGet, "/policy", nil)
	require.ErrorContains(t, err, "certificate", "from elsewhere, it is verified as any other")
	assert.Equal(t, shopPolicy, s.run("policy"))

	settings := *s.Settings()
	renewed := certify(t, &settings)
	rig.Eventually(t, "the renewal is announced", func() bool {
		daemons, _ := s.Daemon.Control().Store.Daemons(t.Context())
		return len(daemons) == 1 && bytes.Equal(daemons[0].Certificate, renewed)
	})
	_, err = first.Do(t.Context(), http.MethodGet, "/policy", nil)
	require.ErrorContains(t, err, "not the one that the daemon has announced")
	assert.Equal(t, shopPolicy, s.run("policy"))

	s.API = s.Peer(func(settings *instance.Settings) { certify(t, settings) }).Contact
	assert.Equal(t, shopPolicy, string(s.Do(http.MethodGet, "/policy", nil)))

	s.StopDaemon()
	s.Settings().TLSKey = ""
	require.ErrorContains(t, s.StartDaemon(), "tls_cert and tls_key must be set together")
}
