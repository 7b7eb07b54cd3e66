// Package console serves the console's files. Its pages are named after the # of the address, so each
// deep link is a request for the one index.html.
package console

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; " +
	"connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// Files is a set of files, ready to serve.
type Files map[string]func() file

type file struct {
	content, gzipped []byte
	tag              string
}

// Load indexes some files. Each is read and compressed when it is first asked for.
func Load(source fs.FS) Files {
	files := Files{}
	_ = fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files["/"+name] = sync.OnceValue(func() file {
				content, _ := fs.ReadFile(source, name) // it is in the binary
				return prepare(content)
			})
		}
		return err
	})
	return files
}

func prepare(content []byte) file {
	var gzipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&gzipped, gzip.BestCompression)
	_, _ = w.Write(content)
	w.Close()
	return file{content, gzipped.Bytes(), fmt.Sprintf("%.12x", sha256.Sum256(content))}
}

var gzipRefused = regexp.MustCompile(`gzip\s*;\s*q=0(\.0*)?\s*(,|$)`)

// Serve answers a GET or HEAD of one of the files, and reports whether the request was that.
func (files Files) Serve(w http.ResponseWriter, r *http.Request) bool {
	name := r.URL.Path
	if name == "/" {
		name = "/index.html"
	}
	if files[name] == nil || (r.Method != http.MethodGet && r.Method != http.MethodHead) {
		return false
	}
	f, header := files[name](), w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("Permissions-Policy", "camera=(), microphone=(), geolocation=()")
	header.Set("Content-Type", contentType(name, f.content))
	header.Set("Vary", "Accept-Encoding")
	header.Set("Cache-Control", "no-cache")
	if strings.HasPrefix(name, "/assets/") { // their names hold a hash of their content
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if accepted := r.Header.Get("Accept-Encoding"); strings.Contains(accepted, "gzip") && !gzipRefused.MatchString(accepted) && len(f.gzipped) < len(f.content) {
		header.Set("Content-Encoding", "gzip")
		f.content, f.tag = f.gzipped, f.tag+"-gzip"
	}
	header.Set("ETag", `"`+f.tag+`"`)
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(f.content))
	return true
}

func contentType(name string, content []byte) string {
	if known := mime.TypeByExtension(path.Ext(name)); known != "" {
		return known
	}
	return http.DetectContentType(content)
}
