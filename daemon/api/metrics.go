package api

import (
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// measure counts and times the API's calls. Its labels come from the list of endpoints, never from a caller.
func measure(registry prometheus.Registerer) gin.HandlerFunc {
	calls := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Namespace: "tideweir", Name: "api_requests_total", Help: "Calls of the REST API.",
	}, []string{"method", "path", "status"})
	seconds := promauto.With(registry).NewHistogram(prometheus.HistogramOpts{
		Namespace: "tideweir", Name: "api_request_seconds", Help: "How long calls of the REST API took.",
	})
	return func(g *gin.Context) {
		began := time.Now()
		g.Next()
		if path, known := strings.CutPrefix(g.FullPath(), basePath); known {
			calls.WithLabelValues(g.Request.Method, path, strconv.Itoa(g.Writer.Status())).Inc()
			seconds.Observe(time.Since(began).Seconds())
		}
	}
}
