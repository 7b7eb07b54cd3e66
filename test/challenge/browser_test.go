package challenge_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

// site is not localhost, so the browser treats it as any site on plain HTTP.
const site = "shop.test"

func siteURL(node *rig.Node) string { return strings.Replace(node.URL, "127.0.0.1", site, 1) }

type tab struct {
	context.Context //nolint:containedctx // chromedp names a tab by a context
	t               *testing.T
}

// browse starts Chromium with a new profile. No name but the site's resolves in it.
func browse(t *testing.T, preferences string) tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	require.NoError(t, err, "scripts/test installs it")
	// Not t.TempDir: Chromium's children may still be writing when the test ends.
	profile, err := os.MkdirTemp("", "tideweir-chromium") //nolint:usetesting // as above
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	require.NoError(t, os.Mkdir(filepath.Join(profile, "Default"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(profile, "Default", "Preferences"), []byte(preferences), 0o600))

	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.UserDataDir(profile), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP "+site+" 127.0.0.1, MAP * ~NOTFOUND"))...)
	t.Cleanup(stop)
	return tab{allocator, t}.newTab()
}

func (b tab) newTab() tab {
	b.t.Helper()
	ctx, stop := chromedp.NewContext(b)
	b.t.Cleanup(stop)
	require.NoError(b.t, chromedp.Do(ctx, chromedp.EmulateViewport(390, 700)))
	return tab{ctx, b.t}
}

func (b tab) value(expression string) string {
	ctx, stop := context.WithTimeout(b, 10*time.Second)
	defer stop()
	text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")")) // fails while the tab navigates
	return text
}

// open does not wait, since the challenge moves on by itself.
func (b tab) open(url string) { b.value(fmt.Sprintf("location.href = %q", url)) }

func (b tab) await(text string) {
	b.t.Helper()
	rig.Eventually(b.t, "the page says "+text, func() bool { return strings.Contains(b.value("document.body.innerText"), text) })
}

func TestInChromium(t *testing.T) {
	t.Parallel()
	t.Run("two tabs at once both get in over plain HTTP", func(t *testing.T) {
		s, node := defended(t, rig.Conf{})
		first := browse(t, "{}")
		tabs := map[string]tab{siteURL(node) + "/page/1?q=a%20b+c&x#top": first, siteURL(node) + "/page/2": first.newTab()}
		for url, b := range tabs {
			b.open(url)
		}
		for url, b := range tabs {
			b.await("Welcome")
			assert.Equal(t, url, b.value("location.href"))
			assert.Equal(t, "undefined", b.value("crypto.subtle"))
			assert.Empty(t, b.value("document.cookie"), "the pass is HttpOnly")
		}
		rig.Eventually(t, "a solution is counted", func() bool { return s.Metric("tideweir_requests_total", `action="solved"`) > 0 })
	})

	t.Run("an address that changes before the answer costs one retry", func(t *testing.T) {
		// Realip reads the header again just before the guard runs: the first request alone comes from elsewhere.
		s, node := defended(t, rig.Conf{Server: `rewrite_by_lua_block {
			if ngx.var.uri == "/page/" and ngx.shared.tideweir_counters:add("moved", true) then
				ngx.req.set_header("X-Forwarded-For", "203.0.113.1")
			end
		}`})
		b := browse(t, "{}")
		b.open(siteURL(node) + "/page/")
		b.await("Welcome")
		assert.Equal(t, siteURL(node)+"/page/", b.value("location.href"))
		s.AwaitRequests(4)
		assert.InDelta(t, 2, s.Metric("tideweir_requests_total", `action="challenge"`), 0)
	})

	t.Run("with cookies off it explains and stays", func(t *testing.T) {
		s, node := defended(t, rig.Conf{})
		b := browse(t, `{"profile": {"default_content_setting_values": {"cookies": 2}}}`)
		b.open(siteURL(node) + "/page/")
		b.await("allow cookies")
		s.AwaitRequests(1)
	})

	t.Run("with JavaScript off it explains", func(t *testing.T) {
		_, node := defended(t, rig.Conf{})
		b := browse(t, "{}")
		_, err := chromedp.Call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
		require.NoError(t, err)
		require.NoError(t, chromedp.Do(b, chromedp.Navigate(siteURL(node)+"/page/")))
		b.await("turn on JavaScript")
		b.await("请启用 JavaScript")
		assert.NotContains(t, b.value("document.body.innerText"), "go on by itself")
	})

	t.Run("when the pass never arrives it stops after two answers", func(t *testing.T) {
		s, node := defended(t, rig.Conf{Server: `header_filter_by_lua_block { ngx.header["Set-Cookie"] = nil }`})
		b := browse(t, "{}")
		b.open(siteURL(node) + "/page/")
		b.await("did not get you in")
		s.AwaitRequests(5)
	})
}
