package rig

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Log collects a process's log, and fails the test at its end for each line that was not expected.
type Log struct {
	lock     sync.Mutex
	text     strings.Builder
	expected []*regexp.Regexp
}

func newLog(t testing.TB, owner string, harmless string) *Log {
	l := &Log{}
	l.Expect(harmless)
	t.Cleanup(func() {
		for line := range strings.Lines(l.String()) {
			if !slices.ContainsFunc(l.expected, func(pattern *regexp.Regexp) bool { return pattern.MatchString(line) }) {
				t.Errorf("%s logged: %s", owner, line)
			}
		}
	})
	return l
}

// Expect allows the lines that match a regular expression.
func (l *Log) Expect(pattern string) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.expected = append(l.expected, regexp.MustCompile(pattern))
}

func (l *Log) Write(content []byte) (int, error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.text.Write(content)
}

func (l *Log) String() string {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.text.String()
}
