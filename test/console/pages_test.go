package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/test/rig"
)

// visit follows a link to a page without loading the console again.
func (b *tab) visit(page string) {
	b.value(`(history.pushState(null, "", %s), dispatchEvent(new PopStateEvent("popstate")))`, page)
}

func TestEveryPageFitsAPhoneAndOffersAReaderNoChange(t *testing.T) {
	s := guarded(t)
	k := s.issue(strings.Repeat("long", 20))
	s.chat(k.Secret, "gpt-4.1", 45_000)
	s.node.Statuses("203.0.113.9", "/login", 3)
	s.node.Statuses("203.0.113.10", "/beta/", 3)
	agent := s.node.Request("203.0.113.11", http.MethodPost, "/api/parse", `{"recursion_depth": 10, "mode": "batch_process"}`)
	agent.Header.Set("Content-Type", "application/json")
	s.node.Send(agent)
	s.Do(http.MethodPost, "/bans", rig.Object{"target": "198.51.100.0/24", "reason": strings.Repeat("x", 400)})
	s.AwaitRequests(8)
	s.RunJobs()

	b := s.as("read-only", "/")
	b.do(chromedp.EmulateViewport(390, 800))
	for _, page := range [][2]string{
		{"/", "Top clients"},
		{"/routes", "/search"},
		{"/route?route=login&figure=refused", "02:00"},
		{"/routes?tab=refusals", "203.0.113.9"},
		{"/routes?tab=shadow", "203.0.113.10"},
		{"/promos", "March 2027"},
		{"/clients", "203.0.113.9"},
		{"/clients?tab=botnets", "No botnet"},
		{"/clients?tab=bans", "198.51.100.0/24"},
		{"/clients?tab=crawlers", "The list is empty"},
		{"/why?q=198.51.100.1", "Verdicts in force"},
		{"/keys", k.ID},
		{"/keys?tab=curbs", "No key is curbed"},
		{"/key?id=" + k.ID, "$45.00 / $50.00"},
		{"/spend?by=month", "2027-03"},
		{"/agents", "203.0.113.11"},
		{"/caller?caller=203.0.113.11", "Recursion"},
		{"/policy", "/beta/"},
		{"/policy?tab=yaml", "The policy is valid"},
		{"/nodes", " MB"},
		{"/alerts?state=open", "has spent 80%"},
		{"/reports", "One is kept"},
		{"/audit", "198.51.100.0/24"},
		{"/reference?q=top-ups", "/api/v1/keys/{id}/top-ups"},
		{"/access", "your role may not see it"},
	} {
		b.visit(page[0])
		b.await(page[1])
		b.settle()
		assert.Equal(t, "390", b.value("document.documentElement.scrollWidth"), page[0])
		assert.Empty(t, b.value(`document.querySelector("main [aria-haspopup=dialog]")?.innerText`), page[0])
	}

	b.click("Menu")
	assert.NotContains(t, b.find(menu), "Access")
	b.clickIn(menu, "Reports")
	// The report is sandboxed, so the page cannot look inside. A refusal to frame it would be an error in the console.
	b.until(`performance.getEntriesByName(document.querySelector("iframe").src).length`)
	b.visit("/reference?q=top-ups")
	b.click("POST")
	b.await("budget number", "curl -X POST")
}

func TestLanguageThemeKeyboardAndAnAbsentDaemon(t *testing.T) {
	s := installed(t, shop)
	b := s.as("admin", "/clients?tab=bans")
	b.settle()

	b.until(`([...document.querySelectorAll("button")].find((b) => b.innerText === "Ban").focus(), true)`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.until(`document.activeElement.name === "target"`)
	b.do(chromedp.KeyEvent("203.0.113.9" + kb.Tab + "3h" + kb.Tab + "by keyboard" + kb.Enter))
	b.awaitGone("[role=dialog]")
	b.await("by keyboard", "in 3 hours")
	b.until(`document.activeElement.innerText === "Ban"`)

	light := b.value("getComputedStyle(document.body).backgroundColor")
	b.click("Dark theme")
	b.click("简体中文")
	b.await("解封", "3小时后")
	b.do(chromedp.Reload())
	b.await("解封", "时区：Asia/Shanghai")
	assert.Equal(t, "zh-CN", b.value("document.documentElement.lang"))
	assert.NotEqual(t, light, b.value("getComputedStyle(document.body).backgroundColor"))
	b.click("English")

	b.expect("ERR_CONNECTION", "ERR_EMPTY_RESPONSE")
	s.StopDaemon()
	b.clickIn(menu, "Nodes")
	b.await("The daemon cannot be reached")
	b.value("history.back()")
	b.await("What is shown here is out of date", "by keyboard")
	assert.NoError(t, s.StartDaemon())
	b.value(`[...document.querySelectorAll("button")].find((b) => b.innerText === "Try again").click()`)
	b.awaitGone("[role=alert]")
}
