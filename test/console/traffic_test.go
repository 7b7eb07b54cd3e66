package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/traffic"
)

// markup would change the title if it were ever taken for HTML.
const markup = `<img src=x onerror="document.title='run'"><b>bold</b>`

func TestBansAllowEntriesAndPosture(t *testing.T) {
	s := guarded(t)
	b := s.as("admin", "/why?q=203.0.113.9")

	b.click("Ban")
	b.expect(`/bans: .* 422`)
	b.send("duration", "soon")
	b.until(`document.querySelector("[name=duration][aria-invalid=true]")`)
	b.confirm("duration", "2h", "reason", markup)
	s.requireStatus("203.0.113.9", http.StatusForbidden)
	b.await("banned until 2027-03-11T04:0", markup)
	assert.Empty(t, b.value(`document.querySelector("main img")`))
	b.click("Unban")
	b.confirm()
	s.requireStatus("203.0.113.9", http.StatusOK)
	b.until(`/not banned.*under a ban.*bold/.test(document.querySelector(".answer").textContent)`)

	var list strings.Builder
	for i := range 60 {
		fmt.Fprintf(&list, "198.51.100.%d\n", i)
	}
	b.clickIn(menu, "Clients")
	b.click("Bans")
	b.click("Import")
	b.upload(list.String())
	b.send()
	b.await("Added: 60.")
	b.click("Done")
	b.click("Next page")
	b.await("26–50 of 60")
	b.do(chromedp.Reload())
	b.await("26–50 of 60")
	assert.Equal(t, "25", b.value(`document.querySelectorAll("tbody tr").length`))
	b.fill("q", "198.51.100.7")
	b.until(`document.querySelectorAll("tbody tr").length === 1`)
	assert.Equal(t, "?tab=bans&q=198.51.100.7", b.value("location.search"))
	s.requireStatus("198.51.100.7", http.StatusForbidden)

	b.click("Allow")
	b.confirm("target", "198.51.100.7")
	s.requireStatus("198.51.100.7", http.StatusOK)
	b.click("Allow list")
	b.click("Remove")
	b.confirm()
	s.requireStatus("198.51.100.7", http.StatusForbidden)

	b.clickIn(menu, "Overview")
	b.click("Force posture")
	b.confirm("reason", "attack announced")
	b.await("In defence, by an admin's order", "ordered by admin-1", "until 2027-03-11 03:0", "attack announced")
	b.click("Release posture")
	b.confirm()
	b.await("No sign of an attack")

	b.clickIn(menu, "Audit")
	b.fill("q", "bold")
	b.until(`document.querySelectorAll("tbody tr").length === 1`)
	b.await("admin-1", markup)
}

func TestPromosAreTypedInThePolicysZoneAndPreviewed(t *testing.T) {
	s := installed(t, shop)
	b := s.as("promos", "/")
	assert.Equal(t, "Promos", b.find("h1"))

	b.expect(`/promos/sale: .* 404`)
	b.click("Add a promo")
	b.fill("id", "sale", "start", "2027-03-12T20:00", "end", "2027-03-12T22:00", "multiplier", "2")
	b.await("Limits at 2027-03-12 20:00", "10/s → 20/s")
	require.Empty(t, listOf[promo.Promo](s, "/promos"), "a preview saves nothing")
	b.confirm()
	assert.Equal(t, time.Date(2027, time.March, 12, 12, 0, 0, 0, time.UTC), listOf[promo.Promo](s, "/promos")[0].Start.UTC())
	assert.Equal(t, "20:00 sale ×2", b.find(`[datetime="2027-03-12"] + button`))

	b.click("Add a promo")
	b.send("id", "sale", "cron", "0 9 * * MON", "duration", "1h", "multiplier", "9")
	b.await("That name is taken")
	b.click("Cancel")

	b.clickIn("sale", "Edit")
	b.confirm("multiplier", "3")
	b.click("20:00 sale ×3")
	b.await("× 3 (promo sale) = 30/s")
	b.click("Close")
	b.clickIn("sale", "Remove")
	b.confirm()
	b.await("There are no promos")
}

func TestABotnetIsShownAndLetGo(t *testing.T) {
	s := installed(t, "routes: [{name: login, prefix: /login, sensitive: true}]")
	s.node = s.Nginx(rig.Conf{Server: `location / { include BUNDLE/guard.conf; content_by_lua_block { ngx.exit(401) } }`})
	s.node.Get("192.0.2.1", "/")
	s.AwaitRequests(1)
	s.Advance(time.Minute)
	b := s.as("admin", "/")

	guesses := 0
	rig.Eventually(t, "the guessing is taken for a botnet's", func() bool {
		guesses++
		s.node.Send(s.node.Request(traffic.Address(guesses%200).String(), http.MethodPost, "/login", "password=guess"))
		return len(listOf[any](s, "/botnets")) > 0
	})
	b.await("Under attack")
	b.click("Botnets: 1")
	b.await("from many clients that")
	b.click("Let go")
	b.confirm()
	b.await("No botnet is being held back")
}

func TestARoutesTidesAndForgettingThem(t *testing.T) {
	s := installed(t, shop)
	var slots []rig.Object
	for i := range 3 * 48 {
		slots = append(slots, rig.Object{"route": "search", "start": rig.Epoch.Add(-time.Duration(i+1) * 30 * time.Minute), "total_rate": 40, "client_rate": 4})
	}
	s.Do(http.MethodPost, "/baselines", rig.Object{"slots": slots})
	s.Do(http.MethodPut, "/promos/sale", rig.Object{"start": rig.Epoch.Add(10 * time.Hour), "end": rig.Epoch.Add(10*time.Hour + 30*time.Minute), "multiplier": 2})
	b := s.as("admin", "/routes")

	b.click("search")
	b.until(`document.querySelector(".heat-map td[aria-label$='09:30 · 40/s']")`)
	assert.Regexp(t, "^12:00–12:30.*sale", b.find("tr[data-marked]"))
	b.click("Forget baseline")
	b.confirm()
	b.await("Nothing is learned yet")
}
