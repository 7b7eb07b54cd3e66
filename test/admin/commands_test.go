package admin_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

// remoteShell reaches a stack's daemon as someone on another machine would.
func remoteShell(t *testing.T, s *rig.Stack) *shell {
	t.Helper()
	sh := newShell(t)
	sh.env = append(sh.env, "TIDEWEIR_URL="+s.API.URL, "TIDEWEIR_TOKEN="+s.API.Token)
	return sh
}

func TestCommandsChangeAndListThroughTheAPI(t *testing.T) {
	t.Parallel()
	sh := remoteShell(t, rig.Start(t, oneRequest))
	for _, step := range [][2]string{
		{"echo 'mode: shadow' | tideweir apply - --note 'a & b'", "version 2 is in force"},
		{"tideweir policy history", `2 .* admin +a & b`},
		{"tideweir policy rollback 1", "version 3 is in force"},
		{"tideweir policy show 2", "^mode: shadow\n$"},
		{"tideweir promos add sale --start 2027-03-11T18:00:00Z --end 2027-03-11T19:00:00Z --multiplier 2", `\(promo sale\)`},
		{"tideweir thresholds 2027-03-12T02:30:00+08:00", `\(promo sale\)`},
		{"tideweir promos remove sale", "Cancelled"},
		{`tideweir bans add 2001:db8::9 --duration 2h --reason "$(printf 'one\ntwo')"`, `2001:db8::/64 .*"one\\ntwo"`},
		{"tideweir why 2001:db8::1", "banned until"},
		{"tideweir bans remove 2001:db8::9", "Removed"},
		{"tideweir allows add 192.0.2.0/24 && tideweir allows remove 192.0.2.0/24", "Removed"},
		{"TIDEWEIR_TOKEN=$(tideweir tokens create viewer --role read-only) tideweir audit", "token.create"},
		{"echo 'a long enough one' | tideweir users add ann --role admin", "ann can log in at http://"},
		{"echo 'another long one' | tideweir users password ann && tideweir users role ann promos && tideweir users", `ann +promos`},
		{`curl -s -H 'Content-Type: application/json' -d '{"name": "ann", "password": "another long one"}' $TIDEWEIR_URL/api/v1/session`, `"role":"promos"`},
		{"tideweir users remove ann", "Removed"},
		{"TIDEWEIR_URL= tideweir openapi", `"/api/v1/overview"`},
	} {
		assert.Regexp(t, step[1], sh.run(step[0]))
	}
	for _, command := range []string{
		"policy", "policy history", "thresholds", "promos", "bans", "bans add 192.0.2.7", "why 192.0.2.7", "bans remove 192.0.2.7",
		"allows list", "keys", "nodes", "tokens", "audit", "alerts", "bundle --out bundle",
	} {
		assert.True(t, json.Valid([]byte(sh.run("tideweir "+command+" --json"))), command)
	}
	for line, want := range map[string]string{
		"tideweir bans add nonsense":         `target: "nonsense" is not an address`,
		"tideweir bans remove 192.0.2.9":     "no such entry",
		"tideweir bans delete 192.0.2.9":     "delete",
		"tideweir users password ann":        "no password came",
		"tideweir bans add":                  "TARGET",
		"TIDEWEIR_TOKEN=wrong tideweir bans": "valid API token",
		"TIDEWEIR_TOKEN= tideweir bans":      "set TIDEWEIR_TOKEN",
		"echo 'mode: x' | tideweir apply -":  "line 1: mode",
		"echo 'mode: x' | tideweir check -":  "line 1: mode",
		"tideweir bans --url 127.0.0.1:1":    "http://",
	} {
		assert.Contains(t, sh.fail(line), want)
	}
}

func TestTheLocalTokenGoesToTheLocalDaemonOnly(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another daemon was called") }))
	defer other.Close()
	sh := newShell(t)
	sh.serve()
	sh.run("env -u TIDEWEIR_LISTEN tideweir bans")
	assert.Contains(t, sh.fail("tideweir bans --url "+other.URL), "set TIDEWEIR_TOKEN")
}

func TestSettingsThatWouldBeMisreadAreRefused(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	for settings, want := range map[string]string{
		"lisen: x":                        `unknown setting "lisen"`,
		`listen: ""`:                      "listen must be text that is not empty",
		"admin_token: 012345670123456701": "put it in quotes",
		"admin_token: short":              "at least 16 characters",
	} {
		assert.Contains(t, sh.fail("echo '"+settings+"' > tideweir.yaml; tideweir serve"), want)
	}
	assert.Contains(t, sh.fail("rm tideweir.yaml; TIDEWEIR_REDIS_PORT=seven tideweir serve"), "not a port number")
}

func TestTheBundleHidesOnlyItsSettingsWhateverTheUmask(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, `{}`)
	sh := remoteShell(t, s)
	for _, umask := range []string{"000", "077"} {
		sh.run("umask " + umask + "; tideweir bundle --out " + umask)
		assert.Regexp(t, `^\S+/lua/tideweir/settings.lua\n$`, sh.run("grep -rl "+s.RedisServer.EdgePassword()+" "+umask))
		assert.Equal(t, "755\n600\n", sh.run("stat -c %a "+umask+" "+umask+"/lua/tideweir/settings.lua"))
		assert.Empty(t, sh.run("find "+umask+" -perm /022 ! -type l"))
	}
	assert.Equal(t, "600\n", sh.run("cd 000; touch off; chmod -R a+r .; tideweir bundle --out . >&2; test -e off; stat -c %a lua/tideweir/settings.lua"))
}

func TestABundleWorksFromAnOddPathOrIsRefused(t *testing.T) {
	t.Parallel()
	s := rig.Start(t, oneRequest)
	sh := remoteShell(t, s)
	const odd = "my site #1 (é) 100%"
	sh.run("tideweir bundle --out '" + odd + "'")
	folder := filepath.Join(sh.home, odd)
	node := s.Nginx(rig.Conf{Include: `include "` + folder + `/http.conf";`, Server: `location / { include "` + folder + `/guard.conf"; proxy_pass http://upstream; }`})
	assert.Equal(t, map[int]int{200: 1, 429: 1}, node.Statuses("192.0.2.1", "/", 2))

	for _, path := range []string{`a"b`, "a;b", "a?b", "$a", "a*"} {
		assert.Contains(t, sh.fail("tideweir bundle --out '"+path+"'"), "path: must be absolute, and free of")
		assert.NoDirExists(t, filepath.Join(sh.home, path))
	}
}

func TestCheckPassesGoodLuaAndFindsPlantedFaults(t *testing.T) {
	t.Parallel()
	sh := remoteShell(t, rig.Start(t, `{}`))
	checkout, err := filepath.Abs("../../lua")
	require.NoError(t, err)
	assert.Contains(t, sh.run("tideweir check --lua '"+checkout+"'"), "problems: 0")
	assert.Contains(t, sh.run("tideweir bundle --out b; tideweir check --lua b"), "problems: 0")

	report := sh.fail(`cd b/lua/tideweir
sed -i '1i local = 1' edge/keys.lua
sed -i '1i local _ = undeclared' edge/ticker.lua
sed -i 's/sub(raw, 1, 8)/sub(raw, 1, 7)/' client.lua
tideweir check --lua ..`)
	for _, want := range []string{`edge/keys.lua:1: `, `edge/ticker.lua:1: .*undeclared`, `client_spec.lua: names the same client`} {
		assert.Regexp(t, want, report)
	}
}

func TestADownloadedBundleIsInstalledWithNoDaemon(t *testing.T) {
	t.Parallel()
	s, sh := rig.Start(t, `{}`), newShell(t)
	archive := s.Do(http.MethodGet, "/bundle.tar.gz?path="+sh.home+"/here", nil)
	require.NoError(t, os.WriteFile(filepath.Join(sh.home, "bundle.tar.gz"), archive, 0o600))
	assert.Contains(t, sh.fail("tideweir bundle --from bundle.tar.gz --out there"), "fetched for another folder")
	assert.Contains(t, sh.run("tideweir bundle --from bundle.tar.gz --out here --json"), `"changed":true`)
	assert.Contains(t, sh.run("tideweir bundle --from bundle.tar.gz --out here"), "has this bundle already")
	assert.Contains(t, sh.fail("tideweir bundle --back --out here"), "no earlier bundle")
	assert.Contains(t, sh.run("echo edited >here/guard.conf; tideweir bundle --from bundle.tar.gz --out here; tideweir bundle --back --out here; cat here/guard.conf"), "edited")
}
