package instance

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/daemon/store"
)

// leaderHeader names the process that a forwarded request is meant for, so that it is forwarded only once.
const leaderHeader = "X-Tideweir-Leader"

// standby answers for a daemon that does not lead. The leader has the live picture and orders all changes, so
// everything but the daemon's own health goes there.
type standby struct {
	metrics   http.Handler
	transport *http.Transport
}

func newStandby(data *store.Store) *standby {
	// Redis is trusted already, so daemons need no authority in common.
	isADaemons := func(certificate []byte) bool {
		ctx, cancel := context.WithTimeout(context.Background(), store.LeaseLength)
		defer cancel()
		daemons, _ := data.Daemons(ctx)
		return slices.ContainsFunc(daemons, func(d store.Daemon) bool { return bytes.Equal(d.Certificate, certificate) })
	}
	return &standby{metrics: promhttp.HandlerFor(control.NewRegistry(false), promhttp.HandlerOpts{}), transport: remote.Pinned(isADaemons)}
}

func (s *standby) serve(w http.ResponseWriter, r *http.Request, now *role) {
	switch {
	case r.URL.Path == "/metrics":
		s.metrics.ServeHTTP(w, r)
	case r.URL.Path == "/healthz":
		fmt.Fprintln(w, "ok")
	case now.trouble != nil:
		unavailable(w, now.trouble)
	default:
		now.handler.ServeHTTP(w, r)
	}
}

func (s *standby) forwardTo(leader *store.Daemon) http.Handler {
	target, _ := url.Parse(leader.URL) // the leader has checked it
	return &httputil.ReverseProxy{
		Transport: s.transport,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host
			r.Out.Header.Set(leaderHeader, leader.Process)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			unavailable(w, fmt.Errorf("the leader, at %s, does not answer: %w", leader.URL, err))
		},
	}
}

func unavailable(w http.ResponseWriter, cause error) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusServiceUnavailable)
	_ = json.NewEncoder(w).Encode(huma.Error503ServiceUnavailable(cause.Error()))
}
