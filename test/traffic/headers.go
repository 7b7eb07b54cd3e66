package traffic

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"strings"
)

var languages = []string{"en-US,en;q=0.9", "en-US,en;q=0.9", "zh-CN,zh;q=0.9", "en-GB,en;q=0.9", "zh-CN,zh;q=0.9,en;q=0.8", "de-DE,de;q=0.9,en;q=0.8"}

// fetch is how a browser asks for a kind of thing.
type fetch struct{ destination, mode, accept string }

var (
	pageFetch   = fetch{"document", "navigate", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
	dataFetch   = fetch{"empty", "cors", "application/json, text/plain, */*"}
	imageFetch  = fetch{"image", "no-cors", "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"}
	fileFetches = map[string]fetch{
		".js": {"script", "no-cors", "*/*"}, ".css": {"style", "no-cors", "text/css,*/*;q=0.1"}, ".woff2": {"font", "cors", "*/*"},
		".jpg": imageFetch, ".png": imageFetch, ".webp": imageFetch, ".svg": imageFetch, ".ico": imageFetch,
	}
)

func ending(target string) string {
	file, _, _ := strings.Cut(target, "?")
	return path.Ext(file)
}

func fetchOf(target string) fetch {
	if strings.HasPrefix(target, "/api/") {
		return dataFetch
	}
	return cmp.Or(fileFetches[ending(target)], pageFetch)
}

// Header returns what the request carries on the wire, without cookies. An attacker that troubles to forge a referer
// copies a browser's other headers too; the rest send what their library does.
func (r Request) Header() http.Header {
	header := http.Header{"User-Agent": {r.Agent}, "Accept": {"*/*"}, "Accept-Encoding": {"gzip, deflate"}}
	if r.Browser == 0 && r.Referer == "" {
		return header
	}
	f, site := fetchOf(r.Path), "none"
	if r.Referer != "" {
		header.Set("Referer", r.Referer)
		if site = "cross-site"; strings.HasPrefix(r.Referer, Origin) {
			site = "same-origin"
		}
	}
	header.Set("Accept", f.accept)
	header.Set("Accept-Encoding", "gzip, deflate, br, zstd")
	header.Set("Accept-Language", languages[r.Browser%len(languages)])
	header.Set("Sec-Fetch-Dest", f.destination)
	header.Set("Sec-Fetch-Mode", f.mode)
	header.Set("Sec-Fetch-Site", site)
	if f == pageFetch {
		header.Set("Upgrade-Insecure-Requests", "1")
	}
	if r.Method == http.MethodPost {
		header.Set("Origin", Origin)
	}
	return header
}

// ReplyHeader returns the type and the caching of what the shop serves at a path.
func ReplyHeader(target string) http.Header {
	switch fetchOf(target) {
	case dataFetch:
		return http.Header{"Content-Type": {"application/json"}, "Cache-Control": {"no-store"}}
	case pageFetch:
		return http.Header{"Content-Type": {cmp.Or(mime.TypeByExtension(ending(target)), "text/html")}, "Cache-Control": {"private, no-cache"}}
	}
	return http.Header{"Content-Type": {cmp.Or(mime.TypeByExtension(ending(target)), "application/octet-stream")}, "Cache-Control": {"public, max-age=86400"}}
}
