package nginxconf

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	maxIncludeDepth = 32
	quoted          = `"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`
)

var (
	// As in Nginx, # and } are special only at the start of a word.
	confToken = regexp.MustCompile(`(?s)^(?:\s+|#[^\n]*|[;{}]|` + quoted + `|(?:\\.|\$\{|[^\s;{])+)`)
	luaToken  = regexp.MustCompile(`(?s)^(?:(?:--)?\[(=*)\[|--[^\n]*|` + quoted + `|.)`)
)

// Read returns a configuration's main context, with its includes followed.
func Read(file string) (*Directive, error) {
	main := &Directive{File: file}
	return main, readInto(main, file, filepath.Dir(file), 0)
}

func readInto(block *Directive, file, base string, depth int) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	outer, rest, line := block, string(content), 1
	var open *Directive
	for rest != "" {
		token := confToken.FindString(rest)
		before := rest
		rest = rest[len(token):]
		switch {
		case token[0] == '#' || strings.TrimSpace(token) == "":
		case token == "}" && block != outer && open == nil:
			block = block.Parent
		case token == "}" || open == nil && (token == ";" || token == "{"):
			return fmt.Errorf("%s:%d: unexpected %q", file, line, token)
		case token == ";" && open.Name == "include" && len(open.Args) == 1:
			if err := include(block, open.Args[0], base, depth+1); err != nil {
				return err
			}
			open = nil
		case token == ";" || token == "{":
			block.Block = append(block.Block, open)
			if token == "{" && strings.HasSuffix(open.Name, "_by_lua_block") {
				var code string
				code, rest = cutLua(rest)
				open.Args = append(open.Args, code)
			} else if token == "{" {
				block = open
			}
			open = nil
		case open == nil:
			open = &Directive{Name: unquote(token), Parent: block, File: file, Line: line}
		default:
			open.Args = append(open.Args, unquote(token))
		}
		line += strings.Count(before[:len(before)-len(rest)], "\n")
	}
	if block != outer || open != nil {
		return fmt.Errorf("%s: unexpected end of file", file)
	}
	return nil
}

func include(block *Directive, pattern, base string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes are nested too deeply", pattern)
	}
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(base, pattern)
	}
	files, err := filepath.Glob(pattern)
	for _, file := range files {
		// Unlike Go's, Nginx's wildcards pass over hidden files.
		hidden := strings.HasPrefix(filepath.Base(file), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
		if err == nil && !hidden {
			err = readInto(block, file, base, depth)
		}
	}
	return err
}

// cutLua splits text at the brace that ends a Lua block.
func cutLua(text string) (code, rest string) {
	var kept strings.Builder
	for depth := 1; text != ""; {
		match := luaToken.FindStringSubmatch(text)
		token := match[0]
		text = text[len(token):]
		if strings.TrimPrefix(token, "--") == "["+match[1]+"[" {
			var long string
			long, text, _ = strings.Cut(text, "]"+match[1]+"]")
			token += long
		}
		if token == "{" {
			depth++
		} else if token == "}" {
			if depth--; depth == 0 {
				break
			}
		}
		if !strings.HasPrefix(token, "--") {
			kept.WriteString(token)
		}
	}
	return kept.String(), text
}

func unquote(token string) string {
	if len(token) >= 2 && (token[0] == '"' || token[0] == '\'') {
		return token[1 : len(token)-1]
	}
	return token
}
