package web

import (
	"embed"
	"io/fs"
)

//go:embed all:dist
var dist embed.FS

// Console returns the console's files.
func Console() fs.FS {
	files, _ := fs.Sub(dist, "dist/console") // it fails only for a malformed name
	return files
}
