package delivery

import (
	"regexp"
	"strings"
	"unicode"
)

const ellipsis = "…"

var (
	// Each vendor builds its mentions and tags from these, and not all have an escape, so look-alikes stand in.
	markup = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "&", "＆", "](", "] (", "://", "[:]//")
	// Chat and mail programs make links of bare names and addresses, too.
	domainDot = regexp.MustCompile(`\.\pL[\pL-]|[.。．｡][A-Za-z][A-Za-z-]`)
	ipv4      = regexp.MustCompile(`\b(\d{1,3}\.\d{1,3}\.\d{1,3})\.(\d{1,3})`)
)

// inert returns one line in which nothing can become a mention, a link or markup.
func inert(text string) string {
	text = markup.Replace(oneLine(text))
	text = domainDot.ReplaceAllStringFunc(text, func(dotted string) string { return "[.]" + strings.TrimLeft(dotted, ".。．｡") })
	return ipv4.ReplaceAllString(text, "$1[.]$2")
}

// oneLine makes every kind of white space a plain one, and drops what is invisible or steers the direction of text.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return -1
		}
		return r
	}, text)
}

// clip shortens a text to a number of bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}
