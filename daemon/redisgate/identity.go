package redisgate

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"time"
)

// ServerName is in the gate's certificate, whatever its address. No real host can have it.
const ServerName = "redis.tideweir.invalid"

// Identity is a certificate, and the authority that signed it.
type Identity struct {
	// CA is in PEM.
	CA   []byte
	pair tls.Certificate
}

// NewIdentity returns a PEM file: a certificate for some names, its new authority's, and its key. The authority's
// key is thrown away, so trusting it means trusting this one certificate. Neither runs out, since replacing them
// takes a new bundle on every node.
func NewIdentity(names ...string) ([]byte, error) {
	authorityKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	from, until := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Tideweir Redis CA " + rand.Text()}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject: pkix.Name{CommonName: names[0]}, DNSNames: names, NotBefore: from, NotAfter: until,
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
	}
	serverDER, serverErr := x509.CreateCertificate(rand.Reader, server, authority, key.Public(), authorityKey)
	authorityDER, authorityErr := x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	file := bytes.Join([][]byte{encode("CERTIFICATE", serverDER), encode("CERTIFICATE", authorityDER), encode("PRIVATE KEY", keyDER)}, nil)
	return file, errors.Join(serverErr, authorityErr, keyErr)
}

// ReadIdentity reads what NewIdentity returned.
func ReadIdentity(file []byte) (Identity, error) {
	pair, err := tls.X509KeyPair(file, file)
	if err != nil {
		return Identity{}, err
	}
	return Identity{CA: encode("CERTIFICATE", pair.Certificate[len(pair.Certificate)-1]), pair: pair}, nil
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
