// Package console serves the console's files, and its one page for every deep link.
package console

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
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

const (
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-%s'; img-src 'self' data:; font-src 'self'; " +
		"connect-src 'self'; frame-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
	page = "/index.html"
	// noncePlace is where the page takes the nonce for the style sheets that its scripts add.
	noncePlace = "__CSP_NONCE__"
)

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

// Serve answers a GET or HEAD of a file or a deep link, and reports whether the request was that.
func (files Files) Serve(w http.ResponseWriter, r *http.Request) bool {
	name := r.URL.Path
	isAsset := strings.HasPrefix(name, "/assets/")
	if files[name] == nil && !isAsset && !strings.Contains(name, "/api/") {
		name = page
	}
	if files[name] == nil || (r.Method != http.MethodGet && r.Method != http.MethodHead) {
		return false
	}
	f, header, nonce := files[name](), w.Header(), rand.Text()
	header.Set("Content-Security-Policy", fmt.Sprintf(contentPolicy, nonce))
	header.Set("X-Frame-Options", "DENY")
	header.Set("Permissions-Policy", "camera=(), microphone=(), geolocation=()")
	header.Set("Content-Type", contentType(name, f.content))
	switch {
	case name == page:
		header.Set("Cache-Control", "no-store")
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(bytes.ReplaceAll(f.content, []byte(noncePlace), []byte(nonce))))
		return true
	case isAsset: // its name holds a hash of its content
		header.Set("Cache-Control", "public, max-age=31536000, immutable")
	default:
		header.Set("Cache-Control", "no-cache")
	}
	header.Set("Vary", "Accept-Encoding")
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
