package rig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/local"
	"github.com/tideweir/tideweir/daemon/store"
)

// ClientHeader carries a simulated client's address to Nginx's realip module.
const ClientHeader = "X-Forwarded-For"

// UsualServer is the set-up that the docs give.
const UsualServer = `
location /    { include BUNDLE/guard.conf; proxy_pass http://upstream; }
location /v1/ { include BUNDLE/llm.conf; include BUNDLE/llm-proxy.conf; proxy_pass http://upstream; }`

// Conf describes a node. In its text, BUNDLE stands for the bundle's folder and FOLDER for the node's own;
// "upstream" names the stand-in.
type Conf struct {
	// Server is the inside of the server block; by default UsualServer.
	Server string
	// HTTP is more of the http block.
	HTTP string
	// Include replaces the line that includes http.conf.
	Include string
	// Workers is 2 by default.
	Workers int
	// Files are written into the node's folder.
	Files map[string]string
	// Wrapper is a command to run Nginx under, as one process.
	Wrapper []string
	// NoSync starts the node without waiting for its first snapshot.
	NoSync bool
}

// Node is a running Nginx.
type Node struct {
	// URL speaks HTTP/1.1, and HTTP2URL speaks HTTP/2 without TLS.
	URL, HTTP2URL string
	Dir, Bundle   string
	Log           *Log
	Process       *local.Process
	// Client keeps its connections, which spread over the workers.
	Client *http.Client

	stack *Stack
	nginx local.Nginx
}

// Nginx starts a node. The test fails if it logs a line that it did not Expect.
func (s *Stack) Nginx(conf Conf) *Node {
	t := s.t
	t.Helper()
	n := &Node{stack: s, Dir: OpenDir(t), Log: newLog(t, "Nginx", `is buffered to a temporary file|"listen ... http2" directive is deprecated`)}
	n.Bundle = filepath.Join(n.Dir, "tideweir")
	n.FetchBundle()
	for name, content := range conf.Files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(n.Dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(n.Dir, name), []byte(content), 0o644))
	}

	plain, http2 := Address(FreePort(t)), Address(FreePort(t))
	n.URL, n.HTTP2URL = "http://"+plain, "http://"+http2
	text := fmt.Sprintf(`%s
set_real_ip_from 127.0.0.1;
real_ip_header %s;
keepalive_requests 1000000;
upstream upstream { server %s max_fails=0; keepalive 64; }
proxy_set_header Connection "";
%s
server {
  listen %s reuseport backlog=4096;
  listen %s http2;
  location = /_rig/node { access_by_lua_block { ngx.print(ngx.shared.tideweir_state:get("node")) } }
  %s
}`, cmp.Or(conf.Include, "include BUNDLE/http.conf;"), ClientHeader, s.UpstreamAddress, conf.HTTP, plain, http2, cmp.Or(conf.Server, UsualServer))
	text = strings.NewReplacer("BUNDLE", n.Bundle, "FOLDER", n.Dir).Replace(text)
	n.nginx = local.Nginx{Dir: n.Dir, Workers: cmp.Or(conf.Workers, 2), HTTP: text, Log: n.Log, Wrapper: conf.Wrapper}
	n.Client = &http.Client{
		Timeout:       time.Minute,
		Transport:     &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	n.Start()
	t.Cleanup(n.Stop)
	s.nodes = append(s.nodes, n)
	if !conf.NoSync {
		n.sync()
	}
	return n
}

// Start starts the node again after Stop, with empty shared memory.
func (n *Node) Start() {
	n.stack.t.Helper()
	var err error
	n.Process, err = n.nginx.Start(context.Background())
	require.NoError(n.stack.t, err, n.Log.String())
}

// Stop ends the node at once.
func (n *Node) Stop() {
	n.Client.CloseIdleConnections()
	n.Process.Stop()
}

// FetchBundle installs the daemon's bundle, for the next Start or Reload.
func (n *Node) FetchBundle() {
	n.stack.t.Helper()
	archive := n.stack.Do(http.MethodGet, "/bundle.tar.gz?path="+url.QueryEscape(n.Bundle), nil)
	_, err := bundle.Install(bytes.NewReader(archive), n.Bundle)
	require.NoError(n.stack.t, err)
}

// Resize sets the size of a shared dict as an operator would, for the next Start or Reload.
func (n *Node) Resize(dict, size string) {
	n.stack.t.Helper()
	file := filepath.Join(n.Bundle, bundle.SizesFile)
	conf, err := os.ReadFile(file)
	require.NoError(n.stack.t, err)
	line := regexp.MustCompile(dict + ` +\w+;`)
	require.Regexp(n.stack.t, line, string(conf))
	require.NoError(n.stack.t, os.WriteFile(file, line.ReplaceAll(conf, []byte(dict+" "+size+";")), 0o644))
}

// StateDir is where the workers keep their files.
func (n *Node) StateDir() string { return filepath.Join(n.Bundle, "state", "workers") }

// Workers returns the process ids of the node's workers, old ones that are still finishing included.
func (n *Node) Workers() []string {
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%[1]d/task/%[1]d/children", n.Process.PID()))
	return strings.Fields(string(children))
}

// Reload replaces the workers, and returns once only new ones take connections.
func (n *Node) Reload() {
	n.stack.t.Helper()
	old := n.Workers()
	n.Process.Signal(syscall.SIGHUP)
	for _, worker := range old {
		Eventually(n.stack.t, "the old workers retire", func() bool {
			title, err := os.ReadFile("/proc/" + worker + "/cmdline")
			return err != nil || len(title) == 0 || bytes.Contains(title, []byte("shutting down"))
		})
	}
	n.Client.CloseIdleConnections()
}

func (n *Node) sync() {
	s := n.stack
	s.t.Helper()
	select {
	case <-n.Process.Done():
		return
	default:
	}
	id := n.Get("", "/_rig/node").Body
	rungs, _ := s.Redis.HGet(context.Background(), "tw:{ctl}:meta", "rungs").Int64()
	Eventually(s.t, "the node is up to date", func() bool {
		ctx := context.Background()
		meta := s.Redis.HGetAll(ctx, "tw:{ctl}:meta").Val()
		var node store.Node
		return json.Unmarshal([]byte(s.Redis.HGet(ctx, "tw:nodes", id).Val()), &node) == nil && node.Current && node.Rungs >= rungs &&
			node.Revision == meta["revision"] && fmt.Sprint(node.Verdicts) == cmp.Or(meta["verdicts"], "0") &&
			s.Now().Sub(time.Unix(node.Seen, 0)).Abs() < 2500*time.Millisecond
	})
}

// Reply is a whole response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Request returns a request from a simulated client; an empty address is loopback itself.
func (n *Node) Request(client, method, path, body string) *http.Request {
	request, err := http.NewRequest(method, n.URL+path, strings.NewReader(body))
	require.NoError(n.stack.t, err)
	if client != "" {
		request.Header.Set(ClientHeader, client)
	}
	return request
}

// Send is safe to call from any goroutine: a request that fails marks the test failed, and has status 0.
func (n *Node) Send(request *http.Request) Reply {
	n.stack.t.Helper()
	response, err := n.Client.Do(request)
	if err != nil {
		n.stack.t.Errorf("%s %s: %v", request.Method, request.URL.Path, err)
		return Reply{}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		n.stack.t.Errorf("reading the reply to %s %s: %v", request.Method, request.URL.Path, err)
	}
	return Reply{response.StatusCode, response.Header, string(body)}
}

// Get sends a GET from a simulated client.
func (n *Node) Get(client, path string) Reply {
	n.stack.t.Helper()
	return n.Send(n.Request(client, http.MethodGet, path, ""))
}

// Statuses sends a GET several times, one after another, and counts the replies by status.
func (n *Node) Statuses(client, path string, times int) map[int]int {
	n.stack.t.Helper()
	counts := map[int]int{}
	for range times {
		counts[n.Get(client, path).Status]++
	}
	return counts
}
