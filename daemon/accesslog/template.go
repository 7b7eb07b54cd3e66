package accesslog

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// template splits lines that were written from an Nginx log_format.
type template struct {
	prefix    string
	variables []variable
	openEnded bool // more fields may follow the last
}

// variable is one $name with the text that follows it.
type variable struct {
	name     string
	field    field
	suffix   string
	spaces   int // how many the value itself holds, if a space also ends it
	list     bool
	mismatch error
}

// variableFields lists the variables that fill each field, best first.
var variableFields = [fieldCount][]string{
	addrField:     {"remote_addr", "realip_remote_addr", "proxy_protocol_addr"},
	timeField:     {"msec", "time_iso8601", "time_local"},
	requestField:  {"request"},
	methodField:   {"request_method"},
	targetField:   {"request_uri"},
	pathField:     {"uri", "document_uri"},
	queryField:    {"args", "query_string"},
	hostField:     {"host", "http_host", "server_name"},
	statusField:   {"status"},
	durationField: {"request_time"},
	agentField:    {"http_user_agent"},
	refererField:  {"http_referer"},
}

var (
	variablePattern = regexp.MustCompile(`\$(?:(\w+)|\{(\w+)\})`)
	quotedPiece     = regexp.MustCompile(`'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"`)
	configEscapes   = strings.NewReplacer(`\t`, "\t", `\"`, `"`, `\'`, `'`, `\\`, `\`)

	errPrefix   = errors.New("the line does not start as the format does")
	errTrailing = errors.New("the line holds more than the format does")
)

func compile(format string) (*template, error) {
	format = configEscapes.Replace(unquoteDirective(format))
	// "$uri$is_args$args" cannot be split, but reads as a target does.
	format = strings.ReplaceAll(format, "$uri$is_args$args", "$request_uri")
	texts := variablePattern.Split(format, -1)
	matches := variablePattern.FindAllStringSubmatch(format, -1)
	if len(matches) == 0 {
		return nil, fmt.Errorf("log format %q has no $variables: give combined, common, json, or Nginx's log_format in single quotes", format)
	}
	t := &template{prefix: texts[0]}
	for i, match := range matches {
		v := variable{name: match[1] + match[2], suffix: texts[i+1]}
		v.list = strings.HasPrefix(v.name, "upstream_") || strings.HasSuffix(v.name, "x_forwarded_for")
		v.mismatch = fmt.Errorf("the line is cut short or in another format: no %q after $%s", v.suffix, v.name)
		if strings.HasPrefix(v.suffix, " ") {
			v.spaces = map[string]int{"time_local": 1, "request": 2}[v.name]
		}
		t.variables = append(t.variables, v)
	}
	return t, t.assignFields()
}

// unquoteDirective joins the quoted pieces of a format that was pasted from nginx.conf.
func unquoteDirective(format string) string {
	if trimmed := strings.TrimSpace(format); !strings.HasPrefix(trimmed, "log_format") && !strings.HasPrefix(trimmed, "'") {
		return format
	}
	var joined strings.Builder
	for _, piece := range quotedPiece.FindAllStringSubmatch(format, -1) {
		joined.WriteString(piece[1] + piece[2])
	}
	return joined.String()
}

func (t *template) assignFields() error {
	var found [fieldCount]bool
	for f, names := range variableFields {
		for _, name := range names {
			for i := range t.variables {
				v := &t.variables[i]
				separate := (v.suffix != "" || i == len(t.variables)-1) && (i == 0 || t.variables[i-1].suffix != "")
				if v.name == name && separate && !found[f] {
					v.field, found[f] = field(f), true
				}
			}
		}
	}
	const missing = "the log format needs %s, set apart from other variables"
	switch {
	case !found[addrField]:
		return fmt.Errorf(missing, "$remote_addr")
	case !found[timeField]:
		return fmt.Errorf(missing, "$time_local, $time_iso8601 or $msec")
	case !found[requestField] && !found[targetField] && !found[pathField]:
		return fmt.Errorf(missing, "$request, $request_uri or $uri")
	}
	return nil
}

func (t *template) split(line string, f *fields) error {
	rest, ok := strings.CutPrefix(line, t.prefix)
	if !ok {
		return errPrefix
	}
	escaped := strings.IndexByte(line, '\\') >= 0
	for i := range t.variables {
		v := &t.variables[i]
		end := len(rest)
		if v.suffix != "" || i < len(t.variables)-1 {
			if end = v.end(rest, escaped); end < 0 {
				return v.mismatch
			}
		}
		f[v.field], rest = rest[:end], rest[end+len(v.suffix):]
		if escaped {
			f[v.field] = unescape(f[v.field])
		}
	}
	if rest != "" && !t.openEnded && strings.TrimSpace(rest) != "" {
		return errTrailing
	}
	return nil
}

// end finds where the variable's value stops in text, or returns -1.
func (v *variable) end(text string, escaped bool) int {
	if v.suffix == "" {
		return 0
	}
	spaces := v.spaces
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], v.suffix[0])
		if next < 0 {
			return -1
		}
		at += next
		switch {
		case spaces > 0:
			spaces--
		case !strings.HasPrefix(text[at:], v.suffix):
		case escaped && text[at] == '"' && (at-len(strings.TrimRight(text[:at], `\`)))%2 == 1:
		case v.list && text[at] == ' ' && continuesList(text, at):
		default:
			return at
		}
	}
}

// continuesList reports whether the space at i is inside a list such as "a, b : c".
func continuesList(text string, i int) bool {
	return strings.HasSuffix(text[:i], ",") || strings.HasSuffix(text[:i], " :") || strings.HasPrefix(text[i:], " : ")
}

// unescape undoes Nginx's \x22, Apache's \" and the escapes of escape=json, which Go's cover.
func unescape(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	plain := make([]byte, 0, len(text))
	for text != "" {
		if text[0] == '\\' {
			if r, multibyte, rest, err := strconv.UnquoteChar(text, '"'); err == nil {
				if text = rest; multibyte {
					plain = append(plain, string(r)...)
				} else {
					plain = append(plain, byte(r))
				}
				continue
			}
		}
		plain, text = append(plain, text[0]), text[1:]
	}
	return string(plain)
}
