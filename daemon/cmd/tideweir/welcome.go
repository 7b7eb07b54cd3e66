package main

import (
	"fmt"
	"io"
	"os"

	"github.com/tideweir/tideweir/daemon/instance"
	"github.com/tideweir/tideweir/daemon/local"
	"github.com/tideweir/tideweir/daemon/synthetic"
)

// welcome is what `up` prints once everything runs.
type welcome struct {
	daemon                        *instance.Instance
	site                          local.Site
	dataDir                       string
	isDemo, hasUsers, hasDemoPlan bool
	// shop is set under --demo.
	shop *synthetic.Shop
}

func (w welcome) print(out io.Writer) {
	guarded, token, tokenPlace, self := w.site.Upstream, "$TIDEWEIR_ADMIN_TOKEN", "that you set", "tideweir"
	if w.isDemo {
		guarded = "a demo site and a demo LLM"
	}
	if file := w.daemon.AdminTokenFile; file != "" {
		token, tokenPlace = "$(cat "+shellWord(file)+")", "in "+shellWord(file)
	}
	if path, err := os.Executable(); err == nil {
		self = shellWord(path)
	}
	if w.dataDir != defaultDataDir() {
		self += " --data-dir " + shellWord(w.dataDir)
	}
	login := "Log in with your user, or with the admin token " + tokenPlace
	if w.shop != nil {
		guarded = "a made-up shop; all data is synthetic, and is deleted at the end"
		login = fmt.Sprintf("Log in as %s, with the password %s", synthetic.User, w.shop.Password)
	} else if !w.hasUsers {
		login = fmt.Sprintf("Log in with the admin token %s, or make a user:\n           %s users add NAME --role admin", tokenPlace, self)
	}
	fmt.Fprintf(out, `Tideweir is up. Ctrl-C stops it.

  Site     http://%[1]s  guards %[2]s
  Console  %[3]s
           %[5]s

Try, in another terminal:

  curl -i http://%[1]s/
  curl -H "Authorization: Bearer %[4]s" %[3]s/api/v1/thresholds
`, w.site.Listen, guarded, w.daemon.Contact.URL, token, login)
	if w.isDemo && w.hasDemoPlan {
		fmt.Fprintf(out, `  KEY=$(%[2]s keys create me --plan demo)
  curl -i http://%[1]s/v1/chat/completions -H "Authorization: Bearer $KEY" \
    -d '{"model": "demo", "messages": [{"role": "user", "content": "Hello"}]}'
  %[2]s usage
`, w.site.Listen, self)
	}
}
