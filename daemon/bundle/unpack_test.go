package bundle_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/bundle"
	"github.com/tideweir/tideweir/daemon/redisurl"
)

func TestABrokenDownloadWritesNothing(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "tideweir")
	settings, err := bundle.NewSettings("test", redisurl.Target{Addresses: []string{"127.0.0.1:6379"}})
	require.NoError(t, err)
	var archive bytes.Buffer
	require.NoError(t, bundle.Write(&archive, folder, settings))
	whole := archive.Bytes()
	badChecksum := bytes.Clone(whole)
	badChecksum[len(whole)-8]++

	for _, broken := range [][]byte{nil, whole[:len(whole)/2], badChecksum} {
		_, err := bundle.Install(bytes.NewReader(broken), folder)
		require.ErrorContains(t, err, "reading the bundle")
		assert.NoDirExists(t, folder)
	}
}
