package bundle_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/bundle"
)

type files = map[string]string

// place is a folder for small bundles, whose settings hold only their version.
type place struct {
	t   *testing.T
	dir string
}

func newPlace(t *testing.T) place {
	t.Parallel()
	return place{t, filepath.Join(t.TempDir(), "tideweir")}
}

func (p place) pack(version string, more files) *bytes.Buffer {
	all := files{
		"http.conf":         fmt.Sprintf(`include "%[1]s/shared.conf"; lua_package_path "%[1]s/lua/?.lua";`, p.dir),
		"shared.conf":       fmt.Sprintf(`include "%s/sizes.conf"; # %s`, p.dir, version),
		bundle.SizesFile:    "lua_shared_dict bans 1m;\n",
		bundle.SettingsFile: version,
	}
	maps.Copy(all, more)
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for name, content := range all {
		assert.NoError(p.t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
		_, err := archive.Write([]byte(content))
		assert.NoError(p.t, err)
	}
	assert.NoError(p.t, archive.Close())
	assert.NoError(p.t, zipped.Close())
	return &packed
}

func (p place) install(version string, more files) (changed bool) {
	changed, err := bundle.Install(p.pack(version, more), p.dir)
	assert.NoError(p.t, err)
	return changed
}

func (p place) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(content)
}

func (p place) write(name, content string) {
	require.NoError(p.t, os.MkdirAll(filepath.Dir(filepath.Join(p.dir, name)), 0o755))
	require.NoError(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o644))
}

func (p place) list(name string) (names []string) {
	entries, err := os.ReadDir(filepath.Join(p.dir, name))
	require.NoError(p.t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (p place) back() string {
	require.NoError(p.t, bundle.Back(p.dir))
	return p.read(bundle.SettingsFile)
}

func TestFilesOfAnOldBundleGoAndComeBackWithIt(t *testing.T) {
	p := newPlace(t)
	p.install("1", files{"old.conf": "old", "lua/tideweir/old.lua": "old"})
	require.ErrorContains(t, bundle.Back(p.dir), "no earlier bundle")
	p.install("2", files{"new.pem": "new"})
	assert.Equal(t, []string{"bundles", "current", "http.conf", "lua", "new.pem", "previous", "shared.conf", "sizes.conf"}, p.list("."))
	assert.Equal(t, []string{"settings.lua"}, p.list("lua/tideweir"))

	assert.Equal(t, "1", p.back())
	assert.Equal(t, "oldold", p.read("old.conf")+p.read("lua/tideweir/old.lua"))
	assert.NotContains(t, p.list("."), "new.pem")
	assert.Equal(t, "2", p.back())

	p.write("bundles/interrupted/http.conf", "")
	p.install("3", nil)
	assert.Len(t, p.list("bundles"), 2)
}

func TestFetchingTheSameBundleAgainKeepsTheWayBackAndMendsAnEdit(t *testing.T) {
	p := newPlace(t)
	assert.True(t, p.install("1", nil))
	assert.True(t, p.install("2", nil))
	assert.False(t, p.install("2", nil))
	assert.Equal(t, "1", p.back())

	p.write(bundle.SettingsFile, "edited")
	assert.True(t, p.install("1", nil))
	assert.Equal(t, "1", p.read(bundle.SettingsFile))
	assert.Equal(t, "edited", p.back())
}

func TestWhatIsTheOperatorsOutlastsEverySwitch(t *testing.T) {
	p := newPlace(t)
	p.install("1", nil)
	const sizes = "# lua_shared_dict queues 9m;\nlua_shared_dict\n  \"bans\" 500m; # ours"
	own := files{"off": "x", "mine.conf": "x", "lua/mine.lua": "x", "state/workers/snapshot": "x", bundle.SizesFile: sizes}
	for name, content := range own {
		p.write(name, content)
	}

	p.install("2", files{bundle.SizesFile: "lua_shared_dict bans 2m;\nlua_shared_dict queues 3m;\n"})
	p.back()
	p.back()
	own[bundle.SizesFile] += "\nlua_shared_dict queues 3m;\n"
	for name, content := range own {
		assert.Equal(t, content, p.read(name))
	}
}

func TestSizesMayBeALinkToAFileElsewhere(t *testing.T) {
	p := newPlace(t)
	p.install("1", nil)
	p.write("../managed.conf", "lua_shared_dict bans 7m;")
	require.NoError(t, os.Remove(filepath.Join(p.dir, bundle.SizesFile)))
	require.NoError(t, os.Symlink("../managed.conf", filepath.Join(p.dir, bundle.SizesFile)))
	p.install("2", files{bundle.SizesFile: "lua_shared_dict queues 3m;\n"})
	assert.Equal(t, "lua_shared_dict bans 7m;\nlua_shared_dict queues 3m;\n", p.read("../managed.conf"))
}

func TestABundleThatWasUnpackedWithTarCanBeUpgradedAndGoneBackTo(t *testing.T) {
	p := newPlace(t)
	p.write("lua/mine.lua", "mine")
	untar := exec.Command("tar", "-xz", "-C", p.dir)
	untar.Stdin = p.pack("1", files{"lua/tideweir/old.lua": "old"})
	require.NoError(t, untar.Run())
	p.write(bundle.SizesFile, "lua_shared_dict bans 7m;")

	p.install("2", nil)
	assert.Equal(t, []string{"settings.lua"}, p.list("lua/tideweir"))
	assert.Equal(t, "1", p.back())
	assert.Equal(t, "old mine lua_shared_dict bans 7m;", p.read("lua/tideweir/old.lua")+" "+p.read("lua/mine.lua")+" "+p.read(bundle.SizesFile))
	assert.Contains(t, p.read("shared.conf"), "# 1")
}

func TestARefusedBundleLeavesTheCurrentOne(t *testing.T) {
	p := newPlace(t)
	p.install("1", nil)
	for want, archive := range map[string]*bytes.Buffer{
		`"../outside.conf" has no place`: p.pack("2", files{"../outside.conf": ""}),
		`"current" has no place`:         p.pack("2", files{"current": ""}),
		`"lua/mine.lua" has no place`:    p.pack("2", files{"lua/mine.lua": ""}),
		"fetched for another folder":     place{t, "/elsewhere"}.pack("2", nil),
		"unexpected EOF":                 p.pack("2", files{"huge.conf": strings.Repeat(" ", 17<<20)}),
	} {
		_, err := bundle.Install(archive, p.dir)
		require.ErrorContains(t, err, want)
	}
	p.write(bundle.SizesFile, "lua_shared_dict bans 7m")
	_, err := bundle.Install(p.pack("2", nil), p.dir)
	require.ErrorContains(t, err, "sizes.conf: unexpected end of file")
	assert.Equal(t, "1", p.read(bundle.SettingsFile))
}

func TestWhoeverReadsDuringSwitchesFindsOneWholeBundle(t *testing.T) {
	p := newPlace(t)
	p.install("1", nil)
	p.install("2", nil)
	var switching sync.WaitGroup
	for range 2 {
		switching.Go(func() {
			for range 50 {
				assert.NoError(t, bundle.Back(p.dir))
			}
		})
	}
	done := make(chan struct{})
	go func() { switching.Wait(); close(done) }()

	named := regexp.MustCompile(`include "(.*)"; lua_package_path "(.*)/lua/\?.lua"`)
	for reading := true; reading; {
		select {
		case <-done:
			reading = false
		default:
		}
		paths := named.FindStringSubmatch(p.read("http.conf"))
		require.NotNil(t, paths)
		shared, err := os.ReadFile(paths[1])
		require.NoError(t, err)
		settings, err := os.ReadFile(filepath.Join(paths[2], bundle.SettingsFile))
		require.NoError(t, err)
		require.Regexp(t, "# "+string(settings)+"$", string(shared))
	}
	assert.Equal(t, "2", p.read(bundle.SettingsFile), "no switch was lost")
}
