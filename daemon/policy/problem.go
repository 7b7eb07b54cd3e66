package policy

import (
	"fmt"
	"strings"
)

// Problem is one thing wrong with a policy. Line is 0 when no one line is at fault.
type Problem struct {
	Line    int
	Field   string
	Message string
}

func (p Problem) Error() string {
	text := p.Message
	if p.Field != "" {
		text = p.Field + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

// Problems is everything wrong with a policy, in line order.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}
