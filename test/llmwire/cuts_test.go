package llmwire_test

import (
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

var usageOnlyEvent = regexp.MustCompile(`data: [^\n]*"choices":\[\],"usage":\{[^\n]*\n\n`)

// lua/spec/llm_reply_spec.lua tries far more cuts; this shows that Nginx's filters keep to it.
func TestHoweverAReplyIsCutTheBytesAndTheChargeAreTheSame(t *testing.T) {
	t.Parallel()
	g := start(t, usualRoutes, rig.Conf{Server: `
location /        { ` + proxied + ` }
location /direct/ { proxy_pass http://upstream/; }`})

	each(t, g, "roomy", generators, func(t *testing.T, c caller, e endpoint) {
		script := standin.Script{Input: 50, Output: 30, Events: 5, Text: forged + strings.Repeat("é\"\\", 150)}
		c.post(e.path, e.body, script)
		whole := c.send(c.request(http.MethodPost, "/direct"+e.path, string(c.received().Body), script))
		require.Equal(t, 200, whole.Status)

		random := rand.New(rand.NewPCG(1, uint64(len(e.path+e.body))))
		for _, longest := range []int{300, 3000} {
			var chunks []string
			for rest := whole.Body; rest != ""; {
				size := min(1+random.IntN(longest), len(rest))
				chunks, rest = append(chunks, rest[:size]), rest[size:]
			}
			cut := c.replying(whole.Header.Get("Content-Type"), chunks...)
			cut.Interval = 200 * time.Microsecond // or the chunks run together
			assert.Equal(t, usageOnlyEvent.ReplaceAllString(whole.Body, ""), c.post(e.path, e.body, cut).Body)
		}
		assert.Equal(t, charge{Input: 150, Output: 90}, c.charged(3))
	})
}
