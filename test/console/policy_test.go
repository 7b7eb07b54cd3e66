package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
)

func (s *site) policy() string { return string(s.Do(http.MethodGet, "/policy", nil)) }

func (b *tab) apply(pairs ...string) {
	b.t.Helper()
	b.click("Review and apply")
	b.settle()
	b.confirm(pairs...)
}

func (b *tab) editEntry(name string, pairs ...string) {
	b.t.Helper()
	b.clickIn(name, "Edit")
	b.confirm(pairs...)
}

func (b *tab) writeYAML(text string) {
	b.t.Helper()
	b.until(`(document.querySelector(".cm-content").focus(), true)`)
	b.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	b.typeText(text)
}

func TestFormsChangeOnlyWhatWasEdited(t *testing.T) {
	s := installed(t, shop)
	b := s.as("admin", "/policy")

	b.clickIn("search", "Edit")
	b.send("limit.rate", "fast")
	b.until(`document.querySelector("[name='limit.rate'][aria-invalid=true]")`)
	b.confirm("limit.rate", "25/s")
	b.click("Add a route")
	b.confirm("name", "suggest", "prefix", "/search/suggest", "methods", "GET, POST")
	b.clickIn("beta", "Remove")
	b.confirm()
	b.clickIn("chat", "Move up")
	b.click("Plans")
	b.editEntry("free", "tokens.day", "5000")

	b.do(chromedp.Reload())
	b.click("Review and apply")
	b.await("+       rate: 25/s # measured", "10/s → 25/s")
	assert.Equal(t, shop, s.policy(), "nothing is applied yet")
	b.confirm("note", "more room for search")
	parse, chat := "  - {name: parse, prefix: /api/, guards: [agent]}\n", "  - {name: chat, prefix: /v1/, guards: [llm]}\n"
	assert.Equal(t, strings.NewReplacer(
		"rate: 10/s      # measured", "rate: 25/s # measured",
		"  - name: search\n", "  - name: suggest\n    prefix: /search/suggest\n    methods: [GET, POST]\n  - name: search\n",
		"  - {name: beta, prefix: /beta/, mode: shadow, limit: {rate: 1/h, burst: 1}}\n", "",
		parse+chat, chat+parse,
		"anomaly: {floor: 2000}}", "anomaly: {floor: 2000}, tokens: {day: 5000}}",
	).Replace(shop), s.policy())

	b.click("History")
	b.await("more room for search")
	b.clickIn("1", "Roll back")
	b.await("25/s → 10/s")
	b.confirm()
	assert.Equal(t, shop, s.policy())
}

func TestFormsKeepAPolicysOwnStyle(t *testing.T) {
	s := installed(t, "{}")
	b := s.as("admin", "/policy")
	b.click("Add a route")
	b.confirm("name", "a", "prefix", "/a", "limit.rate", "1/s")
	b.apply()
	assert.Equal(t, "routes:\n  - name: a\n    prefix: /a\n    limit:\n      rate: 1/s\n", s.policy())

	for _, written := range []string{
		"# Top.\n\n\nroutes:\n- name: a   # first\n  prefix: '/a'\n  limit: { rate: 1/s }\n  hosts: [ a.example ]\n# End.\n",
		"routes:\n    - name: a\n      prefix: /a   # first\n      limit: {rate: 1/s}\nallow:\n    - 192.0.2.0/24\n",
	} {
		s.Apply(written)
		b.do(chromedp.Reload())
		b.editEntry("a", "limit.rate", "2/s")
		b.apply()
		assert.Equal(t, strings.NewReplacer("{ rate: 1/s }", "{rate: 2/s}", "1/s", "2/s").Replace(written), s.policy())
	}
}

func TestTheEditorMarksProblemsAndStartsATrial(t *testing.T) {
	s := installed(t, shop)
	b := s.as("admin", "/policy?tab=yaml")
	b.await("The policy is valid")

	b.writeYAML("routes:\n  - name: a\n    limit: {rate: fast}\n")
	b.await("Line 3")
	assert.Contains(t, b.find(".cm-line:has(.cm-lintRange-error)"), "rate: fast")
	b.click("Discard")
	b.confirm()
	b.await("Reviewed for the spring sale")

	b.expect(`/trial: .* 404`)
	candidate := "routes: [{name: a, limit: {rate: 7/s}}]\n"
	for _, end := range []string{"Drop", "Promote"} {
		assert.Equal(t, shop, s.policy())
		b.writeYAML(candidate)
		b.click("Try on some clients")
		b.settle()
		b.confirm("share", "25")
		b.await("Candidate · 25%", "+ routes: [{name: a")
		b.click(end)
		b.confirm()
		b.await("No trial is running")
		b.open("/policy?tab=yaml")
	}
	assert.Equal(t, candidate, s.policy())
}

func TestTwoAdminsCannotOverwriteEachOther(t *testing.T) {
	s := installed(t, shop)
	b := s.as("admin", "/policy")
	b.expect(`/policy.*: .* 412`)

	b.editEntry("search", "limit.rate", "25/s")
	b.click("Review and apply")
	b.settle()
	theirs := strings.Replace(shop, "month: 50.00", "month: 80", 1)
	s.Apply(theirs)
	b.send()
	b.await("Someone else has changed the policy")
	assert.Equal(t, theirs, s.policy())
	b.click("Cancel")
	b.click("Keep both")
	b.apply()
	assert.Regexp(t, `(?s)rate: 25/s.*month: 80`, s.policy())

	b.click("History")
	b.clickIn("1", "Roll back")
	b.await("25/s → 10/s")
	s.Apply(theirs)
	b.send()
	b.await("Someone else has changed the policy")
	assert.Equal(t, theirs, s.policy())

	b.open("/policy")
	b.editEntry("search", "limit.rate", "30/s")
	s.Apply(strings.Replace(theirs, "10/s", "40/s", 1))
	b.do(chromedp.Reload())
	b.await("It changes the same lines as your draft")
	assert.NotContains(t, b.text(), "Review and apply")
}
