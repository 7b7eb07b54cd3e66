// Package docs_test checks the manual.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	localLink    = regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchors = regexp.MustCompile(`[^\w -]`)
)

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	assert.NoError(t, err)
	return string(content)
}

func anchorsOf(page string) (anchors []string) {
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, "#"+strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return anchors
}

func TestTheReadmeListsEveryPageAndEveryLinkLeadsSomewhere(t *testing.T) {
	t.Chdir("../..")
	pages, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range pages {
		assert.True(t, strings.Contains(read(t, "README.md"), "]("+page+") |"), "the README does not list %s", page)
	}
	for _, page := range append(pages, "README.md", "CHANGELOG.md") {
		for _, link := range localLink.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); assert.NoError(t, err, "linked from %s", page) && link[2] != "" {
				assert.Contains(t, anchorsOf(read(t, target)), link[2], "%s links to %s", page, target)
			}
		}
	}
}
