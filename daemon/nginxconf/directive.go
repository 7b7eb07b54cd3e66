// Package nginxconf reads an Nginx configuration that Nginx has accepted into a tree.
package nginxconf

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Directive is a line or a block. An include is replaced by what it names.
type Directive struct {
	Name string
	// Args of a Lua block end with its code, less the comments.
	Args   []string
	Block  []*Directive
	Parent *Directive
	File   string
	Line   int
}

func (d *Directive) String() string {
	return fmt.Sprintf("%s (%s:%d)", strings.Join(append([]string{d.Name}, d.Args...), " "), d.File, d.Line)
}

// Find returns the block's own first directive with one of some names, or nil.
func (d *Directive) Find(names ...string) *Directive {
	for _, inner := range d.Block {
		if slices.Contains(names, inner.Name) {
			return inner
		}
	}
	return nil
}

// Inherited is Find in the nearest block, from this one outwards, that has such a directive.
func (d *Directive) Inherited(names ...string) *Directive {
	for ; d != nil; d = d.Parent {
		if found := d.Find(names...); found != nil {
			return found
		}
	}
	return nil
}

// Blocks yields this block, then those within it that are reached through blocks with one of some names.
func (d *Directive) Blocks(names ...string) iter.Seq[*Directive] {
	return func(yield func(*Directive) bool) { d.walk(names, yield) }
}

func (d *Directive) walk(names []string, yield func(*Directive) bool) bool {
	return yield(d) && !slices.ContainsFunc(d.Block, func(inner *Directive) bool {
		return slices.Contains(names, inner.Name) && !inner.walk(names, yield)
	})
}
