package rig

import (
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
)

// Metric sums the series of /metrics that have a name and all of some labels, each given as route="login".
func (s *Stack) Metric(name string, labels ...string) (sum float64) {
	s.t.Helper()
	response, err := http.Get(s.API.URL + "/metrics")
	require.NoError(s.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	for line := range strings.Lines(string(page)) {
		series, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if family, _, _ := strings.Cut(series, "{"); family == name &&
			!slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(series, label) }) {
			number, err := strconv.ParseFloat(value, 64)
			require.NoError(s.t, err)
			sum += number
		}
	}
	return sum
}

// AwaitRequests waits until the daemon has read the events of a number of requests, and fails if it counts more.
func (s *Stack) AwaitRequests(total int) {
	s.t.Helper()
	Eventually(s.t, "the daemon has counted "+strconv.Itoa(total)+" requests", func() bool {
		return s.Metric("tideweir_requests_total") >= float64(total)
	})
	require.EqualValues(s.t, total, s.Metric("tideweir_requests_total"))
}
