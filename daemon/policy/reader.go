package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxBytes is the size of the largest policy.
	MaxBytes = 2 << 20
	// maxValues stops YAML aliases from multiplying a small file into a huge one.
	maxValues   = 500_000
	maxProblems = 200
)

// scalar is a value that checks itself as it is read.
type scalar interface{ parse(text string) error }

// reader fills structs from YAML nodes. Unlike the library's decoder it carries on after a fault and
// remembers each field's line, so that faults of syntax and of meaning are reported together.
type reader struct {
	lines    map[string]int
	failed   map[string]bool
	problems Problems
	values   int
}

func newReader() *reader { return &reader{lines: map[string]int{}, failed: map[string]bool{}} }

var syntaxError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// hardToSee are causes of syntax errors that the library does not name, and that an editor may not show.
var hardToSee = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence; remove it"},
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "is indented with a tab; use spaces"},
	{regexp.MustCompile(`(?m)^[^#"'\n]*[\x{a0}\x{3000}]`), "has a no-break or full-width space; type a plain one"},
	{regexp.MustCompile(`(?m)^[ -]*\w+：`), "has a full-width colon; type a plain one, and a space"},
}

func likelyCause(source []byte) string {
	for _, cause := range hardToSee {
		if at := cause.pattern.FindIndex(source); at != nil {
			return fmt.Sprintf(" (line %d %s)", 1+bytes.Count(source[:at[0]], []byte("\n")), cause.advice)
		}
	}
	return ""
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// asYAML rewrites JSON's strings without the two escapes that the YAML library lacks: \/ and surrogate pairs.
func asYAML(source []byte) []byte {
	if !json.Valid(source) {
		return source
	}
	return jsonString.ReplaceAllFunc(source, func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text)
		return strconv.AppendQuote(nil, text)
	})
}

// read fills target and reports whether the source was well-formed enough to be checked further.
func (r *reader) read(source []byte, target any) bool {
	if len(source) > MaxBytes {
		r.fail("", "the policy is larger than %d MB", MaxBytes>>20)
		return false
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(asYAML(source))); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			problem := Problem{Message: "not valid YAML: " + err.Error()}
			if parts := syntaxError.FindStringSubmatch(err.Error()); parts != nil {
				problem.Line, _ = strconv.Atoi(parts[1])
				problem.Message = "not valid YAML: " + parts[2]
			}
			problem.Message += likelyCause(source)
			r.problems = append(r.problems, problem)
			return false
		}
		if isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			r.problems = append(r.problems, Problem{Line: document.Line, Message: "a second document starts here"})
			return false
		}
		root = document.Content[0]
	}
	if root == nil {
		r.fail("", "the policy is empty; write {} to use every default")
		return false
	}
	r.lines[""] = root.Line
	r.value(root, reflect.ValueOf(target).Elem(), "")
	if r.values > maxValues {
		r.problems = Problems{{Message: fmt.Sprintf("the policy expands to more than %d values", maxValues)}}
		return false
	}
	return true
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

func resolve(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

func (r *reader) value(node *yaml.Node, target reflect.Value, path string) {
	if r.values++; r.values > maxValues {
		return
	}
	if node = resolve(node); isNull(node) {
		return
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	parser, isScalar := target.Addr().Interface().(scalar)
	switch {
	case !isScalar && target.Kind() == reflect.Struct:
		r.fields(node, target, path, 0)
	case target.Kind() == reflect.Slice:
		r.items(node, target, path)
	case node.Kind != yaml.ScalarNode:
		r.fail(path, "must be a single value, not a list or a block")
	case isScalar:
		if err := parser.parse(strings.TrimSpace(node.Value)); err != nil {
			r.fail(path, "%v", err)
		}
	case target.Kind() == reflect.String:
		target.SetString(strings.TrimSpace(node.Value))
	case node.Decode(target.Addr().Interface()) != nil:
		r.fail(path, "%q is not true or false", node.Value)
	}
}

func (r *reader) items(node *yaml.Node, target reflect.Value, path string) {
	items := node.Content
	switch node.Kind {
	case yaml.ScalarNode:
		items = []*yaml.Node{node}
	case yaml.MappingNode:
		r.fail(path, "must be a list; start each entry with a dash")
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		r.lines[itemPath] = item.Line
		if isNull(resolve(item)) {
			r.fail(itemPath, "is empty")
		}
		r.value(item, target.Index(i), itemPath)
	}
}

func (r *reader) fields(node *yaml.Node, target reflect.Value, path string, mergeDepth int) {
	if node.Kind != yaml.MappingNode {
		r.fail(path, "must be a block of fields, from: %s", strings.Join(fieldNames(target.Type()), ", "))
		return
	}
	r.merge(node, target, path, mergeDepth)
	seen := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Tag == "!!merge" {
			continue
		}
		name := strings.ToLower(key.Value)
		fieldPath := strings.TrimPrefix(path+"."+name, ".")
		r.lines[fieldPath] = key.Line
		field, known := fieldByName(target, name)
		switch {
		case !known:
			r.fail(fieldPath, "unknown field; the fields here are %s", strings.Join(fieldNames(target.Type()), ", "))
		case seen[name]:
			r.fail(fieldPath, "is set twice")
		default:
			field.SetZero()
			r.value(node.Content[i+1], field, fieldPath)
		}
		seen[name] = true
	}
}

// merge applies YAML's "<<" keys. They go first, and in reverse, because later reads overwrite earlier ones.
func (r *reader) merge(node *yaml.Node, target reflect.Value, path string, depth int) {
	for i := 0; i < len(node.Content); i += 2 {
		if r.values++; node.Content[i].Tag != "!!merge" {
			continue
		}
		if depth > 8 || r.values > maxValues {
			r.fail(path, "merges too deeply")
			return
		}
		sources := []*yaml.Node{resolve(node.Content[i+1])}
		if sources[0].Kind == yaml.SequenceNode {
			sources = sources[0].Content
		}
		for _, source := range slices.Backward(sources) {
			r.fields(resolve(source), target, path, depth+1)
		}
	}
}

func tagName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func fieldByName(target reflect.Value, name string) (reflect.Value, bool) {
	for _, field := range reflect.VisibleFields(target.Type()) {
		if name != "" && tagName(field) == name {
			return target.FieldByIndex(field.Index), true
		}
	}
	return reflect.Value{}, false
}

func fieldNames(t reflect.Type) []string {
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		if name := tagName(field); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// fail records a problem at a field, on the line of the field or else of the nearest block around it.
// A field inside one that has already failed adds nothing.
func (r *reader) fail(path, format string, args ...any) {
	line := 0
	for around := path; ; around = around[:max(0, strings.LastIndexAny(around, ".["))] {
		if r.failed[around] {
			return
		}
		line = cmp.Or(line, r.lines[around])
		if around == "" {
			break
		}
	}
	r.failed[path] = true
	if len(r.problems) < maxProblems {
		r.problems = append(r.problems, Problem{Line: line, Field: path, Message: fmt.Sprintf(format, args...)})
	}
}

func (r *reader) result() error {
	if len(r.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return a.Line - b.Line })
	return r.problems
}

var plainName = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,63}$`)

// checkName requires a name that is safe in a URL and a Redis key, and that taken does not hold yet.
func (r *reader) checkName(path, name string, taken map[string]bool) {
	switch path += ".name"; {
	case name == "":
		r.fail(path, "is required")
	case !plainName.MatchString(name):
		r.fail(path, "%q must be up to 64 letters, digits, dots, dashes or underscores", name)
	case taken[name]:
		r.fail(path, "%q is used twice", name)
	}
	taken[name] = true
}
