package channel

import (
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/tideweir/tideweir/daemon/fault"
)

// A webhook's secret has the form that Standard Webhooks gives it.
const (
	signingPrefix                = "whsec_"
	minSigningKey, maxSigningKey = 24, 64
)

// minToken is the length from which a part of a URL is taken for a token. Shorter ones are ordinary words.
const minToken = 8

func newSigningSecret() string {
	key := make([]byte, 32)
	rand.Read(key)
	return signingPrefix + base64.StdEncoding.EncodeToString(key)
}

// SigningKey decodes a webhook's secret.
func (s Settings) SigningKey() ([]byte, error) {
	encoded, prefixed := strings.CutPrefix(s.Secret, signingPrefix)
	key, err := base64.StdEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(key) < minSigningKey || len(key) > maxSigningKey {
		return nil, fault.Invalid("secret", "must be %s and then %d to %d bytes in base64; leave it out to have one made",
			signingPrefix, minSigningKey, maxSigningKey)
	}
	return key, nil
}

// Redact takes the channel's secrets out of a text, such as an error page that repeats the request.
func (s Settings) Redact(text string) string {
	encode := func(plain string) string { return base64.StdEncoding.EncodeToString([]byte(plain)) }
	secrets := []string{s.URL, s.Secret, strings.TrimPrefix(s.Secret, signingPrefix)}
	if s.Password != "" {
		secrets = append(secrets, s.Password, encode(s.Password), encode("\x00"+s.Username+"\x00"+s.Password))
	}
	if target, err := url.Parse(s.URL); err == nil {
		password, _ := target.User.Password()
		secrets = append(secrets, password, target.RawQuery)
		if target.User != nil {
			secrets = append(secrets, encode(target.User.Username()+":"+password))
		}
		parts := slices.Concat(strings.Split(target.Path, "/"), strings.Split(target.EscapedPath(), "/"),
			[]string{target.Path, target.User.Username()})
		for _, values := range target.Query() {
			for _, value := range values {
				parts = append(parts, value, url.QueryEscape(value))
			}
		}
		secrets = append(secrets, slices.DeleteFunc(parts, func(part string) bool { return len(part) < minToken })...)
	}

	// Longest first, or a short secret would break up a longer one that holds it.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
