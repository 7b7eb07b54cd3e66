package accesslog

import (
	"net/url"
	"strings"
)

// splitTarget takes a request's target apart as Nginx does. The path is empty if Nginx would
// have answered 400.
func splitTarget(target string) (authority, path, query string) {
	if fragment := strings.IndexByte(target, '#'); fragment >= 0 {
		target = target[:fragment]
	}
	if mark := strings.IndexByte(target, '?'); mark >= 0 {
		target, query = target[:mark], target[mark+1:]
	}
	if !strings.HasPrefix(target, "/") {
		_, rest, absolute := strings.Cut(target, "://")
		if !absolute {
			return "", "", ""
		}
		authority, target = rest, "/"
		if slash := strings.IndexByte(rest, '/'); slash >= 0 {
			authority, target = rest[:slash], rest[slash:]
		}
	}
	return authority, normalise(target), query
}

// normalise decodes a path once, then merges its slashes and resolves its dots.
func normalise(path string) string {
	if strings.IndexByte(path, '%') >= 0 {
		var err error
		if path, err = url.PathUnescape(path); err != nil || strings.IndexByte(path, 0) >= 0 {
			return ""
		}
	}
	if !strings.Contains(path, "//") && !strings.Contains(path, "/.") {
		return path
	}

	// path.Clean would drop the last slash and forgive a climb above the root.
	var kept []string
	segments := strings.Split(path[1:], "/")
	for _, segment := range segments {
		switch segment {
		case "", ".":
		case "..":
			if len(kept) == 0 {
				return ""
			}
			kept = kept[:len(kept)-1]
		default:
			kept = append(kept, segment)
		}
	}
	if last := segments[len(segments)-1]; last == "" || last == "." || last == ".." {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/")
}
