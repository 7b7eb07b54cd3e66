package challenge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

// enter types an answer and presses the button twice, as an impatient visitor does.
func (b tab) enter(text string) {
	b.value(fmt.Sprintf(`(digits.value = %q, [1, 2].map(() => document.querySelector("[type=submit]").click()))`, text))
}

func fullWidth(digits string) string {
	return strings.Map(func(digit rune) rune { return digit - '0' + '０' }, digits)
}

func TestTheCaptchaInChromium(t *testing.T) {
	t.Parallel()
	s, node := gated(t)
	url := siteURL(node) + "/gate/?q=a%20b+c&x#top"

	b := browse(t, "{}")
	b.open(url)
	b.await("Type the 6 digits")
	assert.Equal(t, "300", b.value("document.images[0].naturalWidth"))
	assert.Equal(t, "0", b.value("performance.getEntriesByType('resource').filter(r => r.name.startsWith('http')).length"))
	b.enter("123")
	b.await("The answer has 6 digits")
	b.enter(strings.Map(func(digit rune) rune { return digit ^ 1 }, s.DigitsIn(rig.Reply{Body: b.value("document.images[0].src")})))
	b.await("was wrong")
	b.await("Type the 6 digits")
	assert.Equal(t, url, b.value("location.href"))
	digits := s.DigitsIn(rig.Reply{Body: b.value("document.images[0].src")})
	b.enter(" " + digits[:3] + "\u3000" + fullWidth(digits[3:]))
	b.await("Welcome")
	assert.Equal(t, url, b.value("location.href"))

	// By ear, in a browser that the pass does not fit.
	_, err := chromedp.Call(b, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "Other"})
	require.NoError(t, err)
	b.open(siteURL(node) + "/gate/banned")
	b.await("lifts the ban")
	b.await("收听中文语音")
	require.NoError(t, chromedp.Do(b, chromedp.Click("[value=zh]")))
	rig.Eventually(t, "the recording plays", func() bool { return b.value(`document.querySelector("audio").currentTime > 0`) == "true" })
	batch := rig.SharedBatch()
	b.enter(batch.Captchas[batch.ID+"zh"].Answer)
	b.await("Welcome")

	b = browse(t, `{"profile": {"default_content_setting_values": {"cookies": 2}}}`)
	b.open(url)
	b.await("allow cookies")
	assert.NotContains(t, b.value("document.body.innerText"), "Type the 6 digits")

	_, err = chromedp.Call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)
	require.NoError(t, chromedp.Do(b, chromedp.Navigate(siteURL(node)+"/gate/")))
	b.await("turn on JavaScript")
	assert.NotContains(t, b.value("document.body.innerText"), "Type the 6 digits")
}
