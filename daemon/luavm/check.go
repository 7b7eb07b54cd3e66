package luavm

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const entryModule = "tideweir/init.lua"

// ErrNoModules means that the folder given to Check is neither a checkout's lua folder nor a bundle.
var ErrNoModules = errors.New("found neither " + entryModule + " nor lua/" + entryModule +
	": name a bundle, or the lua folder of a checkout")

// A Problem is a syntax error, a misused global or a failed test.
type Problem struct {
	File    string
	Line    int // 0 for a failed test, whose message names the place
	Message string
}

func (p Problem) Error() string {
	if p.Line == 0 {
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// A Report is what Check found.
type Report struct {
	Files          int // Lua files compiled
	Passed, Failed int // tests
	Problems       []Problem
}

// OK reports whether the code is fit to load.
func (r Report) OK() bool { return len(r.Problems) == 0 }

// String lists the problems, one a line, and closes with the totals.
func (r Report) String() string {
	var text strings.Builder
	for _, problem := range r.Problems {
		fmt.Fprintln(&text, problem)
	}
	fmt.Fprintf(&text, "Lua files: %d, tests passed: %d, problems: %d", r.Files, r.Passed, len(r.Problems))
	return text.String()
}

// Check compiles the modules in dir, looks for misused globals, and runs spec/*_spec.lua from specs against
// them. Faults in the code go in the report; an error means that the check could not be made.
func Check(dir, specs fs.FS) (Report, error) {
	var report Report
	root, err := findRoot(dir)
	if err != nil {
		return report, err
	}
	if err := report.inspectFiles(dir, root, root); err != nil {
		return report, err
	}
	modules, err := fs.Sub(dir, root)
	if err != nil {
		return report, err
	}
	err = report.runSpecs(modules, specs)
	return report, err
}

// findRoot returns the folder that module names count from.
func findRoot(dir fs.FS) (string, error) {
	for _, root := range []string{".", "lua"} {
		_, err := fs.Stat(dir, path.Join(root, entryModule))
		if err == nil {
			return root, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			return "", err
		}
	}
	return "", ErrNoModules
}

func (r *Report) inspectFiles(dir fs.FS, root, folder string) error {
	return fs.WalkDir(dir, folder, func(file string, entry fs.DirEntry, err error) error {
		// An installed bundle's modules are behind a link, which WalkDir follows only where it starts.
		if err == nil && entry.Type() == fs.ModeSymlink && file == path.Join(root, path.Dir(entryModule)) {
			return r.inspectFiles(dir, root, file)
		}
		if err != nil || entry.IsDir() || path.Ext(file) != ".lua" {
			return err
		}
		r.Files++
		chunk, err := compile(dir, file)
		if problem, ok := errors.AsType[Problem](err); ok {
			r.Problems = append(r.Problems, problem)
			return nil
		}
		if err != nil {
			return err
		}
		problems := globalProblems(chunk, strings.TrimPrefix(file, root+"/"))
		slices.SortStableFunc(problems, func(a, b Problem) int { return a.Line - b.Line })
		r.Problems = append(r.Problems, slices.Compact(problems)...)
		return nil
	})
}
