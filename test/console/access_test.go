package console_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/test/rig"
)

func TestFromANewInstallationToANamedUser(t *testing.T) {
	s := installed(t, "{}")
	b := s.browse("/")
	b.logInWith(s.API.Token)

	b.await("Steps to a first protected request", "include /etc/nginx/tideweir/http.conf;")
	assert.Empty(t, b.value(`document.querySelector("canvas")`))
	b.value(`fetch(document.querySelector("[download]").href).then((reply) => { window.bundle = reply.headers.get("Content-Type") })`)
	assert.Equal(t, "application/gzip", b.until("window.bundle"))
	node := s.Nginx(rig.Conf{})
	assert.Contains(t, b.find("li[data-done]"), "Connect an Nginx")
	node.Get("192.0.2.1", "/")
	b.await("No sign of an attack", "192.0.2.1")

	b.clickIn(menu, "Access")
	for _, name := range []string{"on-call", "intern"} {
		b.click("Add a user")
		b.confirm("name", name, "password", password)
		b.await(name)
	}
	b.clickIn("on-call", "Edit")
	b.confirm("role", "admin")
	b.expect(` 401`)
	b.click("Account")
	b.click("Log out")
	b.logIn("on-call", "not the password")
	b.await("The name or the password is wrong")
	b.logIn("on-call", password)
	b.click("Account")
	assert.Empty(t, b.value("document.cookie"))
	b.click("Change password")
	b.confirm("current", password, "password", password+" staple")

	b.clickIn(menu, "Access")
	b.clickIn("intern", "Remove")
	b.confirm()
	assert.Len(t, listOf[any](s, "/users"), 1)

	b.click("Create a token")
	b.send("name", "monitor")
	monitor := remote.Daemon{URL: s.API.URL, Token: b.takeSecret()}
	_, err := monitor.Do(t.Context(), http.MethodGet, "/nodes", nil)
	assert.NoError(t, err)
	b.clickIn("monitor", "Revoke")
	b.confirm()
	_, err = monitor.Do(t.Context(), http.MethodGet, "/nodes", nil)
	assert.ErrorContains(t, err, "token")

	// A session that ends leads to the login, and from there back to the same page.
	s.Do(http.MethodPatch, "/users/on-call", rig.Object{"password": password})
	b.clickIn(menu, "Nodes")
	b.logIn("on-call", password)
	b.await("Healthy")

	node.Stop()
	s.Advance(time.Minute)
	b.await("Silent")
	b.click("Remove")
	b.confirm()
	b.await("No node has reported")
}

func TestAlertChannels(t *testing.T) {
	s := installed(t, shop)
	var messages atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { messages.Add(1) }))
	t.Cleanup(hook.Close)
	b := s.as("admin", "/alerts?tab=channels")

	b.click("Add a channel")
	b.send("name", "ops", "url", hook.URL+"/private")
	assert.Regexp(t, "^whsec_", b.takeSecret())
	b.clickIn("ops", "Edit")
	b.confirm("kinds", "defence, budget_100")
	b.await("defence, budget_100")

	b.clickIn("ops", "Test")
	b.send()
	b.await("Delivered")
	assert.EqualValues(t, 1, messages.Load(), "the edit kept the URL, which the console cannot read")
	b.click("Done")
	b.clickIn("ops", "Remove")
	b.confirm()
	b.await("There are no channels")
}
