package bundle

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tideweir/tideweir/daemon/nginxconf"
)

// SizesFile declares the shared dicts. A bundle's copy holds the defaults, and the folder's is the operator's.
const SizesFile = "sizes.conf"

// keepSizes adds to the operator's file the dicts that a bundle needs and it lacks, and changes nothing else.
func (f folder) keepSizes(bundle string) error {
	defaults, err := f.ReadFile(path.Join(bundle, SizesFile))
	if err != nil {
		return err
	}
	// Not through the root, because the file may be a link to one that is managed elsewhere.
	own := filepath.Join(f.Name(), SizesFile)
	conf, err := nginxconf.Read(own)
	if errors.Is(err, fs.ErrNotExist) {
		return f.replace(SizesFile, func(aside string) error { return f.write(aside, file{string(defaults), 0o644}) })
	}
	if err != nil {
		return fmt.Errorf("reading your dict sizes: %w", err)
	}
	missing := ""
	for line := range strings.Lines(string(defaults)) {
		words := strings.Fields(line)
		if len(words) > 1 && words[0] == "lua_shared_dict" && !slices.ContainsFunc(conf.Block, func(d *nginxconf.Directive) bool {
			return d.Name == words[0] && slices.Index(d.Args, words[1]) == 0
		}) {
			missing += line
		}
	}
	if missing == "" {
		return nil
	}
	out, err := os.OpenFile(own, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = out.WriteString("\n" + missing)
	return errors.Join(err, out.Sync(), out.Close())
}
