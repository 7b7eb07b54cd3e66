package bundle

import (
	"fmt"
	"strings"
)

const (
	challengePageFile = "lua/tideweir/challenge_page.lua"
	captchaPageFile   = "lua/tideweir/captcha_page.lua"
)

// pageModule wraps a page as a Lua module, so that Nginx loads it with the code that fills it in.
func pageModule(html, policy string) []byte {
	return fmt.Appendf(nil, "-- Written by the Tideweir daemon.\nreturn {\n  policy = %s,\n  html = %s,\n}\n",
		luaString(strings.TrimSpace(policy)), luaString(html))
}
