package instance

import (
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"
)

// certificate is the API's. It has no files if the API speaks plain HTTP.
type certificate struct {
	file, keyFile string
	pair          atomic.Pointer[tls.Certificate]
}

// load may be called again to take up a renewal. If it fails, the last certificate stays.
func (c *certificate) load() error {
	if (c.file == "") != (c.keyFile == "") {
		return errors.New("tls_cert and tls_key must be set together")
	} else if c.file == "" {
		return nil
	}
	pair, err := tls.LoadX509KeyPair(c.file, c.keyFile)
	if err != nil {
		return fmt.Errorf("reading tls_cert and tls_key: %w", err)
	}
	c.pair.Store(&pair)
	return nil
}

func (c *certificate) leaf() []byte {
	if pair := c.pair.Load(); pair != nil {
		return pair.Certificate[0]
	}
	return nil
}

func (c *certificate) scheme() string {
	if c.file == "" {
		return "http"
	}
	return "https"
}

func (c *certificate) config() *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.pair.Load(), nil }}
}
