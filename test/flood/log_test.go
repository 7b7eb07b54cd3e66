package flood_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/test/rig"
)

func TestAnAccessLogCanSayWhatWasDoneAndWhy(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `
routes:
  - {name: beta, prefix: /beta, mode: shadow, limit: {rate: 1/h}}
  - {name: parse, prefix: /parse, guards: [agent]}
  - {name: chat, prefix: /v1/, guards: [llm]}
  - {name: all, limit: {rate: 1/h}}`)
	put(s, "bans", mallory, "")
	node := s.Nginx(rig.Conf{
		Workers: 1, HTTP: `log_format said "$uri $tideweir_action $tideweir_reason";`, Server: "access_log FOLDER/access.log said;" + rig.UsualServer,
	})
	node.Statuses(alice, "/", 2)
	node.Statuses(alice, "/beta", 2)
	node.Get(mallory, "/v1/models")
	node.Get(bob, "/v1/models")
	node.Send(node.Request(bob, http.MethodPost, "/parse", `{"recursion_depth": 3}`))

	var logged string
	rig.Eventually(t, "all are logged", func() bool {
		content, _ := os.ReadFile(filepath.Join(node.Dir, "access.log"))
		logged = string(content)
		return strings.Contains(logged, "/parse")
	})
	assert.Contains(t, logged, `/ allow -
/ throttle limit
/beta allow -
/beta would_throttle limit
/v1/models ban manual
/v1/models refuse no_key
/parse delay recursion
`)
}
