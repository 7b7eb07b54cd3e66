package bundle

import (
	"fmt"
	"strings"

	"github.com/tideweir/tideweir/web"
)

const challengePageFile = "lua/tideweir/challenge_page.lua"

// challengePage wraps the page as a Lua module, so that Nginx loads it with the code that fills it in.
func challengePage() []byte {
	return fmt.Appendf(nil, "-- Written by the Tideweir daemon.\nreturn {\n  policy = %s,\n  html = %s,\n}\n",
		luaString(strings.TrimSpace(web.ChallengePolicy)), luaString(web.ChallengePage))
}
