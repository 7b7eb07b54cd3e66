package local

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
)

// Site is one upstream behind every guard, so that the policy alone says which paths are an LLM's.
type Site struct{ Listen, Upstream, Bundle string }

var plainUpstream = regexp.MustCompile(`^https?://[\w.:\[\]-]+(/[\w.~/-]*)?$`)

// Conf returns the inside of the http block.
func (s Site) Conf() (string, error) {
	upstream, err := url.Parse(s.Upstream)
	if err != nil || !plainUpstream.MatchString(s.Upstream) {
		return "", errors.New("--upstream must be a plain URL such as http://127.0.0.1:3000, with no user or query")
	}
	upstream = upstream.JoinPath("/")
	if upstream.Path == "/" {
		upstream.Path = "" // with no path, Nginx passes the request's own on unchanged
	}
	trust := ""
	if upstream.Scheme == "https" {
		if trust, err = trustedCertificates(); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf(`include "%[1]s/http.conf";
map $http_upgrade $tideweir_connection { default upgrade; "" close; }
server {
  listen %[2]s;
  location / {
    include "%[1]s/guard.conf";
    include "%[1]s/llm-proxy.conf";
    header_filter_by_lua_block { require("tideweir").header_filter() }
    body_filter_by_lua_block { return (require("tideweir").body_filter()) }
    proxy_set_header X-Forwarded-For $remote_addr;
    proxy_set_header X-Forwarded-Host $http_host;
    proxy_set_header Upgrade $http_upgrade;
    proxy_set_header Connection $tideweir_connection;
    %[4]s
    proxy_pass %[3]s;
  }
}`, s.Bundle, s.Listen, upstream, trust), nil
}

func trustedCertificates() (string, error) {
	for _, file := range []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"} {
		if _, err := os.Stat(file); err == nil {
			return "proxy_ssl_server_name on; proxy_ssl_verify on; proxy_ssl_verify_depth 4; proxy_ssl_trusted_certificate " + file + ";", nil
		}
	}
	return "", errors.New("an https upstream needs the system's certificates; install ca-certificates")
}
