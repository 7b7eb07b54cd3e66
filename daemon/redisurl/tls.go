package redisurl

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
)

// TLS is how servers are verified, which they always are. Its files are in PEM.
type TLS struct {
	// CA is empty for the system's authorities.
	CA []byte
	// ServerName replaces the host's, as the name that every server's certificate must have.
	ServerName string
	// Certificate and Key are the client's, for servers that ask for one.
	Certificate, Key []byte
}

func readTLS(options url.Values) (*TLS, error) {
	t := &TLS{ServerName: take(options, "server_name")}
	for option, content := range map[string]*[]byte{"ca_file": &t.CA, "cert_file": &t.Certificate, "key_file": &t.Key} {
		if path := take(options, option); path != "" {
			var err error
			if *content, err = os.ReadFile(path); err != nil {
				return nil, fmt.Errorf("reading the Redis URL's %s: %w", option, err)
			}
		}
	}
	// These go into bundles, so a key that shares their file must stay behind.
	if t.CA != nil {
		if t.CA = certificatesIn(t.CA); t.CA == nil {
			return nil, errors.New("the Redis URL's ca_file holds no certificate in PEM")
		}
	}
	_, err := t.config()
	return t, err
}

func certificatesIn(file []byte) (certificates []byte) {
	for block, rest := pem.Decode(file); block != nil; block, rest = pem.Decode(rest) {
		if _, err := x509.ParseCertificate(block.Bytes); err == nil && block.Type == "CERTIFICATE" {
			certificates = append(certificates, pem.EncodeToMemory(block)...)
		}
	}
	return certificates
}

func (t *TLS) config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CA != nil {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(t.CA)
	}
	if t.Certificate != nil || t.Key != nil {
		pair, err := tls.X509KeyPair(t.Certificate, t.Key)
		if err != nil {
			return nil, fmt.Errorf("the Redis URL's cert_file and key_file must be a certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// Authorities returns CA, or else this machine's file of public authorities.
func (t *TLS) Authorities() ([]byte, error) {
	if t.CA != nil {
		return t.CA, nil
	}
	for _, path := range []string{
		os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		file, _ := os.ReadFile(path)
		if certificates := certificatesIn(file); certificates != nil {
			return certificates, nil
		}
	}
	return nil, errors.New("this machine has no file of certificate authorities to give the nodes; add ?ca_file= to the Redis URL")
}

// NameForAddresses is the name required of a server that is reached by its IP address, as Sentinel and Cluster
// usually announce them. It is empty if the URL has no name at all.
func (t Target) NameForAddresses() string {
	name := t.TLS.ServerName
	for _, address := range t.Addresses {
		name = cmp.Or(name, hostName(address))
	}
	return name
}

// certificateName follows the same rule as the edges, so that a daemon which connects shows that they can.
func (t Target) certificateName(address string) string {
	return cmp.Or(t.TLS.ServerName, hostName(address), t.NameForAddresses())
}

// hostName is empty for an IP address.
func hostName(address string) string {
	host, _, _ := net.SplitHostPort(address)
	if _, err := netip.ParseAddr(host); err == nil {
		return ""
	}
	return host
}
