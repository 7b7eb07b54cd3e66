// Package bundle packs the Lua and include files that an Nginx needs, and unpacks them.
package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/lua"
	"github.com/tideweir/tideweir/nginx"
	"github.com/tideweir/tideweir/web"
)

const (
	// SettingsFile is the one file with secrets. Only its owner may read it.
	SettingsFile = "lua/tideweir/settings.lua"
	// defaultPath is the folder that the include files are written for.
	defaultPath = "/etc/nginx/tideweir"
)

// CheckPath requires a folder that can be named in an Nginx string and in Lua's search path.
func CheckPath(folder string) error {
	if !path.IsAbs(folder) || strings.ContainsAny(folder, `"'\$;?*[]{}`) || strings.ContainsFunc(folder, unicode.IsControl) {
		return fault.Invalid("path", `must be absolute, and free of "'\$;?*[]{} and control characters`)
	}
	return nil
}

// Write packs the bundle as a tar.gz that is ready for Nginx once unpacked into folder.
func Write(w io.Writer, folder string, settings Settings) error {
	if err := CheckPath(folder); err != nil {
		return err
	}
	folder = path.Clean(folder)
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	add := func(name string, mode int64, content []byte) error {
		err := archive.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(content)), ModTime: time.Now().Truncate(time.Second)})
		if err == nil {
			_, err = archive.Write(content)
		}
		return err
	}
	addAll := func(files fs.FS, under string, edit func([]byte) []byte) error {
		return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			return add(under+name, 0o644, edit(content))
		})
	}
	for name, content := range settings.files(folder) {
		if err := add(name, 0o644, content); err != nil {
			return err
		}
	}
	return errors.Join(
		addAll(nginx.Includes, "", func(conf []byte) []byte { return bytes.ReplaceAll(conf, []byte(defaultPath), []byte(folder)) }),
		addAll(lua.Modules, "lua/", bytes.Clone),
		add(challengePageFile, 0o644, pageModule(web.ChallengePage, web.ChallengePolicy)),
		add(captchaPageFile, 0o644, pageModule(web.CaptchaPage, web.CaptchaPolicy)),
		add(SettingsFile, 0o600, settings.lua(folder)),
		archive.Close(), zipped.Close(),
	)
}
