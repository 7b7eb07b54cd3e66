package doctor_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

// The services of docker-compose.yml, as plain processes of one ordinary user.
func TestTheContainersScriptsMakeAGuardedSiteThatTheDoctorPasses(t *testing.T) {
	t.Parallel()
	dir := rig.OpenDir(t)
	api, site, upstream := rig.Address(rig.FreePort(t)), rig.Address(rig.FreePort(t)), rig.Address(rig.FreePort(t))
	require.NoError(t, exec.Command("cp", "-R", "../../scripts/container/.", "../../nginx/container/nginx.conf", "../../daemon/demo/policy.yaml", dir).Run())
	var user *syscall.Credential
	if os.Geteuid() == 0 {
		const nobody = 65534
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		require.NoError(t, os.Chown(dir, nobody, nobody))
	}
	command := func(line string) *exec.Cmd {
		cmd := exec.Command("sh", "-ec", line)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: user}
		cmd.Env = []string{
			"PATH=" + filepath.Dir(rig.Binary(t)) + ":/usr/bin:/bin", "TMPDIR=" + dir,
			"TIDEWEIR_DATA_DIR=" + dir + "/data", "TIDEWEIR_LISTEN=" + api,
		}
		return cmd
	}
	run := func(line string) string {
		output, err := command(line).CombinedOutput()
		require.NoError(t, err, "%s\n%s", line, output)
		return string(output)
	}
	start := func(line, healthy string) {
		cmd, log := command("exec "+line), &rig.Log{}
		cmd.Stdout, cmd.Stderr = log, log
		require.NoError(t, cmd.Start())
		t.Cleanup(func() {
			assert.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
			assert.NoError(t, cmd.Wait(), line)
			if t.Failed() {
				t.Log(log)
			}
		})
		rig.Eventually(t, healthy, func() bool { return command(healthy).Run() == nil })
	}

	start("tideweir demo-upstream "+upstream, "true")
	start(`./redis "$PWD" "$PWD/redis.sock" tideweir.yaml`, "redis-cli -e -s redis.sock --user health --pass none dbsize")
	assert.Contains(t, run("! redis-cli -e -s redis.sock dbsize"), "NOAUTH")
	start("tideweir serve", "test -e data/contact.json")
	const setup = `./setup "$PWD/bundle" policy.yaml`
	run(setup)
	assert.Contains(t, run(`! ./nginx nginx.conf "$PWD/bundle" `+site+" http://"+upstream+"/path"), "with no path")
	start(`./nginx nginx.conf "$PWD/bundle" `+site+" http://"+upstream, `tideweir nodes --json | grep '"current": true'`)
	assert.Contains(t, run("tideweir doctor --nginx-prefix tmp.* --nginx-conf nginx.conf"), "the nodes' user cannot change")
	assert.Contains(t, run("cat bundle/lua/tideweir/settings.lua"), `login = { "tideweir-edge",`)

	send := func(method, path, key string) (int, string) {
		request, err := http.NewRequest(method, "http://"+site+path, strings.NewReader(`{"model":"demo","messages":[{"role":"user","content":"Hi"}]}`))
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(key))
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(body)
	}
	_, page := send(http.MethodGet, "/", "")
	assert.Contains(t, page, "Tideweir demo site")
	status, _ := send(http.MethodPost, "/v1/chat/completions", "unknown")
	assert.Equal(t, http.StatusUnauthorized, status)
	status, body := send(http.MethodPost, "/v1/chat/completions", run("tideweir keys create first --plan demo 2>/dev/null"))
	assert.Equal(t, http.StatusOK, status, body)

	run("echo 'plans: [{name: demo}]' | tideweir apply -")
	run(setup)
	assert.NotContains(t, run("tideweir policy"), "login", "a restart keeps the operator's policy")
}
