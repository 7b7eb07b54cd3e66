package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
)

// Nginx is an Nginx that keeps everything in one folder, and reads none of the system's configuration.
type Nginx struct {
	// Dir must be one that the workers can enter: started by root, they run as nobody.
	Dir     string
	Workers int
	// HTTP is the inside of the http block.
	HTTP string
	// Log gets the error log, from warnings up.
	Log io.Writer
	// Wrapper, if set, is a command to run Nginx under, as one process.
	Wrapper []string
}

const nginxPackages = "nginx libnginx-mod-http-lua lua-cjson lua-nginx-redis lua-nginx-string"

func findNginx() (string, error) {
	return findProgram(nginxPackages, "nginx", "/usr/sbin/nginx", "openresty")
}

var modulesPath = regexp.MustCompile(`--modules-path=(\S+)`)

// loadLua returns the lines that load the Lua module, or none if it is built in.
func loadLua(program string) (string, error) {
	build, err := exec.Command(program, "-V").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("running %s -V: %w", program, err)
	}
	if strings.Contains(string(build), "openresty") || regexp.MustCompile(`--add-module=\S*lua`).Match(build) {
		return "", nil
	}
	var lines strings.Builder
	for _, name := range []string{"ndk_http_module.so", "ngx_http_lua_module.so"} {
		folder := modulesPath.FindSubmatch(build)
		if folder == nil {
			return "", errors.New("this Nginx has no Lua module; install OpenResty")
		}
		module := filepath.Join(string(folder[1]), name)
		if _, err := os.Stat(module); err != nil {
			return "", fmt.Errorf("%s is missing; on Debian or Ubuntu: apt-get install %s", module, nginxPackages)
		}
		fmt.Fprintf(&lines, "load_module %s;\n", module)
	}
	return lines.String(), nil
}

// WriteConf writes nginx.conf, for Start or for a reload.
func (n Nginx) WriteConf() error {
	program, err := findNginx()
	if err != nil {
		return err
	}
	main, err := loadLua(program)
	if err != nil {
		return err
	}
	if n.Wrapper != nil {
		main += "master_process off;\n"
	} else if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return err
		}
		group, err := user.LookupGroupId(nobody.Gid)
		if err != nil {
			return err
		}
		main += fmt.Sprintf("user nobody %s;\n", group.Name)
	}
	conf := fmt.Appendf(nil, `%sdaemon off;
worker_processes %d;
worker_rlimit_nofile 16384;
pid nginx.pid;
error_log stderr warn;
events { worker_connections 8192; }
http {
access_log off;
client_body_temp_path body;
proxy_temp_path proxy;
fastcgi_temp_path fastcgi;
uwsgi_temp_path uwsgi;
scgi_temp_path scgi;
%s
}
`, main, n.Workers, n.HTTP)
	return os.WriteFile(filepath.Join(n.Dir, "nginx.conf"), conf, 0o600)
}

// Start returns once Nginx is listening.
func (n Nginx) Start(ctx context.Context) (*Process, error) {
	if err := n.WriteConf(); err != nil {
		return nil, err
	}
	program, _ := findNginx()
	pidFile := filepath.Join(n.Dir, "nginx.pid")
	if err := os.RemoveAll(pidFile); err != nil {
		return nil, err
	}
	command := append(append([]string{}, n.Wrapper...), program, "-p", n.Dir+"/", "-c", "nginx.conf", "-e", "stderr")
	// Nginx writes its id after it has opened its sockets.
	return start(ctx, n.Log, func() bool {
		_, err := os.Stat(pidFile)
		return err == nil
	}, command[0], command[1:]...)
}
