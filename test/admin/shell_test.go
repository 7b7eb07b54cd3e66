package admin_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

// shell is someone at a terminal, with a home of their own and the binary on their PATH.
type shell struct {
	t    *testing.T
	home string
	env  []string
	user *syscall.Credential
	// api and site are free addresses.
	api, site string
}

func newShell(t *testing.T) *shell {
	t.Helper()
	sh := &shell{t: t, home: rig.OpenDir(t), api: rig.Address(rig.FreePort(t)), site: rig.Address(rig.FreePort(t))}
	sh.env = []string{
		"PATH=" + filepath.Dir(rig.Binary(t)) + ":/usr/local/bin:/usr/bin:/bin", "HOME=" + sh.home, "TMPDIR=" + sh.home,
		"TIDEWEIR_LISTEN=" + sh.api, fmt.Sprint("TIDEWEIR_REDIS_PORT=", rig.FreePort(t)),
	}
	if os.Geteuid() == 0 {
		sh.env = append(sh.env, "TIDEWEIR_DATA_DIR="+sh.dataDir()) // root's default is the machine's own
	}
	return sh
}

// newOrdinaryShell is never root's.
func newOrdinaryShell(t *testing.T) *shell {
	t.Helper()
	const nobody = 65534
	sh := newShell(t)
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(sh.home, nobody, nobody))
		sh.user, sh.env = &syscall.Credential{Uid: nobody, Gid: nobody}, sh.env[:len(sh.env)-1]
	}
	return sh
}

func (sh *shell) dataDir() string { return filepath.Join(sh.home, ".local/share/tideweir") }

func (sh *shell) command(line string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = sh.home, sh.env, &syscall.SysProcAttr{Credential: sh.user, Setpgid: true}
	return cmd
}

// run returns the standard output of a command line that must succeed.
func (sh *shell) run(line string) string {
	sh.t.Helper()
	var complaints strings.Builder
	cmd := sh.command(line)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	require.NoError(sh.t, err, "%s\n%s%s", line, output, &complaints)
	return string(output)
}

// fail returns all the output of a command line that must fail.
func (sh *shell) fail(line string) string {
	sh.t.Helper()
	output, err := sh.command(line).CombinedOutput()
	require.Error(sh.t, err, "%s\n%s", line, output)
	return string(output)
}

// job is a command that runs in the foreground of another terminal.
type job struct {
	output rig.Log
	pid    int
	wait   func() error
}

// start returns once the command has printed ready.
func (sh *shell) start(line, ready string) *job {
	sh.t.Helper()
	j, cmd := &job{}, sh.command("exec "+line)
	cmd.Stdout, cmd.Stderr = &j.output, &j.output
	require.NoError(sh.t, cmd.Start())
	j.pid, j.wait = cmd.Process.Pid, sync.OnceValue(cmd.Wait)
	sh.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = j.wait()
		if sh.t.Failed() {
			sh.t.Log(j.output.String())
		}
	})
	rig.Eventually(sh.t, line+" prints "+ready, func() bool { return strings.Contains(j.output.String(), ready) })
	return j
}

func (sh *shell) up(flags string) *job {
	sh.t.Helper()
	return sh.start("tideweir up --site-listen "+sh.site+" "+flags, "/api/v1/thresholds")
}

func (sh *shell) serve() *job {
	sh.t.Helper()
	return sh.start("tideweir serve", "msg=serving")
}

func (j *job) interrupt(t *testing.T) {
	t.Helper()
	require.NoError(t, syscall.Kill(-j.pid, syscall.SIGINT))
	require.NoError(t, j.wait())
}

// descendants returns the ids of the processes below one.
func descendants(pid any) (found []string) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%v/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			found = append(append(found, child), descendants(child)...)
		}
	}
	return found
}

// running is false for a process that only waits to be reaped.
func running(pid string) bool {
	title, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return len(title) > 0
}
