package ladder_test

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestAHandshakeTellsDevicesApartUnlessItIsAProxys(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // for its certificate
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)

	s, listen := rig.Start(t, "routes: [{name: login, prefix: /login, sensitive: true}]"), rig.Address(rig.FreePort(t))
	node := s.Nginx(rig.Conf{
		Files:  map[string]string{"site.pem": string(both)},
		Server: "listen " + listen + " ssl; ssl_certificate FOLDER/site.pem; ssl_certificate_key FOLDER/site.pem;" + site,
	})
	node.URL = "https://" + listen
	offering := func(ciphers ...uint16) *http.Client {
		transport := lender.Client().Transport.(*http.Transport).Clone()
		transport.TLSClientConfig.MaxVersion, transport.TLSClientConfig.CipherSuites = tls.VersionTLS12, ciphers
		return &http.Client{Transport: transport}
	}
	for address, innocentGets := range map[string]int{"": 200, mallory: 429} {
		innocent, guesser := offering(tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256), offering(tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384)
		v := script(address, "ShopApp/3.1")
		node.Client = innocent
		require.Equal(t, 200, v.get(node, "/").Status)
		rig.Eventually(t, "it has been seen", func() bool { return len(why(s, cmp.Or(address, "127.0.0.1")).Standing) > 0 })
		node.Client = guesser
		rig.Eventually(t, "the guesser is held back", func() bool { return v.send(node, http.MethodPost, "/login?status=401").Status == 429 })
		rig.Eventually(t, "the other is judged", func() bool {
			node.Client = innocent
			return v.get(node, "/").Status == innocentGets
		})
		node.Client = guesser
		assert.Equal(t, 429, v.get(node, "/").Status)
	}
}
