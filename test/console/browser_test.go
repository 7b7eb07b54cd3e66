package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// consoleHost is not localhost, so the browser grants the console no more than any site on plain HTTP.
const consoleHost = "console.test"

// tab fails its test on any error in the browser's console, which includes breaches of the
// Content-Security-Policy, and on any request to another origin.
type tab struct {
	ctx    context.Context
	t      testing.TB
	origin string
	clicks int

	mutex      sync.Mutex
	complaints []string
	expected   []*regexp.Regexp
}

// stopChromium is set once it runs.
var stopChromium = func() {}

// chromium starts one browser for all tests, since a start costs more than most tests do.
var chromium = sync.OnceValues(func() (context.Context, error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return nil, fmt.Errorf("%w; scripts/test installs it", err)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.Env("TZ=America/New_York"), chromedp.DisableGPU,
		chromedp.Flag("accept-lang", "en"), chromedp.Flag("force-prefers-reduced-motion", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP "+consoleHost+" 127.0.0.1, MAP * ~NOTFOUND"),
		// Each window would otherwise start renderers that no test uses.
		chromedp.Flag("disable-features", "Translate,SpareRendererForSitePerProcess,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI"),
	})...)
	stopChromium = stop
	browser, _ := chromedp.NewContext(allocator)
	return browser, chromedp.Do(browser)
})

// browse opens a page in a window with cookies and storage of its own.
func (s *site) browse(page string) *tab {
	t := s.t
	t.Helper()
	browser, err := chromium()
	require.NoError(t, err)
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	b := &tab{ctx: ctx, t: t, origin: strings.Replace(s.API.URL, "127.0.0.1", consoleHost, 1)}
	t.Cleanup(func() {
		closeTab()
		b.mutex.Lock()
		defer b.mutex.Unlock()
		assert.Empty(t, b.complaints)
	})

	b.expect(`/session: .* 401`, `Cross-Origin-Opener-Policy header has been ignored`)
	require.NoError(t, chromedp.Listen(ctx, b.watch))
	b.do(chromedp.EmulateViewport(1280, 900))
	b.open(page)
	return b
}

func (b *tab) watch(event any) {
	var complaint string
	switch e := event.(type) {
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			complaint = e.Entry.URL + ": " + e.Entry.Text
		}
	case *runtime.EventConsoleAPICalled, *runtime.EventExceptionThrown:
		text, _ := json.Marshal(e)
		complaint = string(text)
	case *network.EventRequestWillBeSent:
		if url := e.Request.URL; !strings.HasPrefix(url, b.origin+"/") && !strings.HasPrefix(url, "data:") {
			complaint = "a request to " + url
		}
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if complaint != "" && !slices.ContainsFunc(b.expected, func(r *regexp.Regexp) bool { return r.MatchString(complaint) }) {
		b.complaints = append(b.complaints, complaint)
	}
}

// expect excuses errors that match. The browser logs every refusal by the API as one.
func (b *tab) expect(patterns ...string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, pattern := range patterns {
		b.expected = append(b.expected, regexp.MustCompile(pattern))
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

func (b *tab) open(page string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.origin + page))
}

// value evaluates an expression, in which each %s stands for a string.
func (b *tab) value(expression string, texts ...string) string {
	var quoted []any
	for _, text := range texts {
		literal, _ := json.Marshal(text)
		quoted = append(quoted, literal)
	}
	ctx, stop := context.WithTimeout(b.ctx, 10*time.Second)
	defer stop()
	text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("String(("+fmt.Sprintf(expression, quoted...)+`) || "")`)) // fails while a page loads
	return text
}

func (b *tab) text() string { return b.value("document.body.innerText") }

// until waits for an expression to have a value, and returns it.
func (b *tab) until(expression string, texts ...string) string {
	b.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(60 * time.Millisecond) {
		if value := b.value(expression, texts...); value != "" {
			return value
		}
	}
	b.t.Fatalf("gave up waiting for %q in %.60q. The page says %q", texts, expression, b.text())
	return ""
}

func (b *tab) await(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("document.body.innerText.includes(%s)", text)
	}
}

// find returns the text of an element.
func (b *tab) find(selector string) string {
	b.t.Helper()
	return b.until("document.querySelector(%s)?.textContent", selector)
}

func (b *tab) awaitGone(selector string) {
	b.t.Helper()
	b.until("!document.querySelector(%s)", selector)
}

// locateControl gives the middle of the last control with a name, in the dialog if one is open, once nothing covers it.
// Live data may move it before the click lands; such a click is swallowed, and leaves the aim set.
const locateControl = `((row, name) => {
	const scope = document.querySelector("[role=dialog]") ?? document;
	const control = [...scope.querySelectorAll("a, button, summary, label")].findLast((c) => !c.disabled && c.checkVisibility() &&
		(c.ariaLabel ?? c.innerText.split("\n")[0]) === name && (!row || (row === "nav" && c.closest(row)) || c.closest("tr")?.cells[0].innerText.trim() === row));
	control?.scrollIntoView({block: "center", inline: "nearest"});
	const {x, y, width, height} = control.getBoundingClientRect();
	window.aim = control;
	window.guard ??= (click) => {
		if (!window.aim || window.aim.contains(click.target)) return window.aim = null;
		click.preventDefault();
		click.stopPropagation();
	};
	addEventListener("click", window.guard, true);
	const middle = [x + width / 2, y + height / 2];
	return control.contains(document.elementFromPoint(...middle)) && middle.join(" ");
})(%s, %s)`

func (b *tab) click(name string) {
	b.t.Helper()
	b.clickIn("", name)
}

// clickIn clicks in the menu, or in the row whose first cell holds a text.
func (b *tab) clickIn(row, name string) {
	b.t.Helper()
	b.clicks++
	for range 10 {
		var x, y float64
		_, err := fmt.Sscan(b.until(locateControl, row, name), &x, &y)
		require.NoError(b.t, err)
		b.do(chromedp.MouseClickXY(x, y))
		if b.value("Boolean(window.aim)") == "" {
			return
		}
	}
	b.t.Fatalf("%q keeps moving", name)
}

const menu = "nav"

// typeText puts a text in place of what is selected.
func (b *tab) typeText(text string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(b.t, err)
}

// A list or a date takes keys differently in each locale, so those are set as their pickers would set them.
const selectOrSetField = `((name, value) => {
	const field = (document.querySelector("[role=dialog]") ?? document).querySelector("[name='" + name + "']");
	if (field.matches("select, [type=datetime-local]")) {
		Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, value);
		return field.dispatchEvent(new Event("change", {bubbles: true})) && "set";
	}
	field.focus();
	field.select();
	return "selected";
})(%s, %s)`

// fill takes fields' names, each followed by its value.
func (b *tab) fill(pairs ...string) {
	b.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if b.until(selectOrSetField, pair...) == "selected" {
			b.typeText(pair[1])
		}
	}
}

// send fills in the dialog and submits it.
func (b *tab) send(pairs ...string) {
	b.t.Helper()
	verb := b.find("[role=dialog] [type=submit]")
	b.fill(pairs...)
	b.click(verb)
}

// confirm is send for a change that must succeed and close the dialog.
func (b *tab) confirm(pairs ...string) {
	b.t.Helper()
	b.send(pairs...)
	b.awaitGone("[role=dialog]")
}

// takeSecret reads the secret in the dialog, and closes it.
func (b *tab) takeSecret() string {
	b.t.Helper()
	secret := b.find("[role=dialog] pre")
	b.click("Done")
	b.awaitGone("[role=dialog]")
	assert.NotContains(b.t, b.value("document.body.innerHTML + location + JSON.stringify([localStorage, sessionStorage])"), secret)
	return secret
}

func (b *tab) upload(content string) {
	b.t.Helper()
	path := b.t.TempDir() + "/upload.txt"
	require.NoError(b.t, os.WriteFile(path, []byte(content), 0o600))
	b.do(chromedp.SetUploadFiles("[type=file]", []string{path}))
}

// settle waits until every part of the page has loaded, and none shows an error.
func (b *tab) settle() {
	b.t.Helper()
	b.until(`document.querySelector("h1") && !document.querySelector("[aria-busy], main [role=alert]")`)
}
