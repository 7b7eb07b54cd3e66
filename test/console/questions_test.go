package console_test

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

// ask answers a question from the overview, in three clicks at most.
func (b *tab) ask(answer func()) {
	b.t.Helper()
	b.clickIn(menu, "Overview")
	b.clicks = 0
	answer()
	assert.LessOrEqual(b.t, b.clicks, 3)
}

// lookUp uses the keyboard alone.
func (b *tab) lookUp(text string) {
	b.t.Helper()
	// KeyEvent would type the slash even though the page has taken the key.
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Code: "Slash", Text: "/"})
	require.NoError(b.t, err)
	b.do(chromedp.KeyEvent(text + kb.Enter))
}

func TestAreWeUnderAttack(t *testing.T) {
	s := guarded(t)
	s.node.Get("192.0.2.1", "/")
	b := s.as("read-only", "/")
	b.await("No sign of an attack")

	b.ask(func() {
		// Forty clients over their limit, on a backend that reports overload.
		for i := range 40 {
			s.node.Statuses(fmt.Sprint("203.0.113.", i), "/login", 6)
		}
		s.Do(http.MethodPost, "/signals", rig.Object{"cpu": 0.99, "route": "login"})
		b.await("Under attack or overloaded: in defence")
		assert.Contains(t, b.find(".posture"), "99%")
		b.click("login")
		b.await("Defence", "Throttle", "The coming 24 hours")
	})
}

func TestWhyWasThisCustomerBlocked(t *testing.T) {
	s := guarded(t)
	s.node.Statuses("203.0.113.9", "/login", 2)
	refusal := s.node.Get("203.0.113.9", "/login")
	require.Equal(t, http.StatusTooManyRequests, refusal.Status)
	reference := regexp.MustCompile(`Reference: (\S+)`).FindStringSubmatch(refusal.Body)[1]
	s.AwaitRequests(3)
	b := s.as("read-only", "/")

	b.ask(func() {
		b.lookUp(reference)
		b.await("Refused at 2027-03-11 02:0", "Risk score")
		assert.Equal(t, "203.0.113.9", b.find("h1"))
		assert.Regexp(t, `Throttle.*1/h`, b.find(".answer"))
		assert.Contains(t, b.find("tr[data-marked]"), "login")
	})

	b.expect(`/decisions.* 404`)
	b.lookUp("nobody")
	b.await("That is not an address")
}

func TestWhoSpentTheMoney(t *testing.T) {
	s := guarded(t)
	small, large := s.issue("support-bot"), s.issue("nightly-batch")
	s.chat(small.Secret, "gpt-4.1", 1000)
	s.chat(large.Secret, "gpt-4.1", 2000)
	s.chat(large.Secret, "gpt-5", 7000)
	b := s.as("read-only", "/")

	b.ask(func() {
		b.await("$10.00")
		b.click("Spend today")
		b.await("Spend by key")
		assert.Regexp(t, `^nightly-batch90%\$9\.00`, b.find("tbody tr"))
		b.click("nightly-batch")
		b.await("$9.00 / $50.00", "gpt-5", "$7.00", "Estimate accuracy")
		b.settle()
	})
}
