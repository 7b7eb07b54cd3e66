package accesslog

import (
	"errors"
	"regexp"
	"strings"
)

// format splits a line into its fields.
type format interface {
	split(line string, f *fields) error
}

// Apache's formats of these names differ from Nginx's only in their escapes.
const (
	commonFormat   = `$remote_addr $ident $remote_user [$time_local] "$request" $status $body_bytes_sent`
	combinedFormat = commonFormat + ` "$http_referer" "$http_user_agent"`
)

// formatsFor returns the formats that a line may be in, most likely first.
func formatsFor(name string) ([]format, error) {
	var texts []string
	switch name {
	case "json":
		return []format{jsonLines{}}, nil
	case "combined":
		texts = []string{combinedFormat}
	case "common":
		texts = []string{commonFormat}
	case "":
		texts = []string{combinedFormat, commonFormat, "$host " + combinedFormat}
	default:
		t, err := compile(name)
		return []format{t}, err
	}

	var formats []format
	for _, text := range texts {
		t, err := compile(text)
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(text, commonFormat) {
			formats = append(formats, common{t})
		} else {
			t.openEnded = true // Nginx's packaged "main" format, and many others, add fields
			formats = append(formats, t)
		}
	}
	if name == "" {
		formats = append(formats, jsonLines{})
	}
	return formats, nil
}

// common keeps the last variable from swallowing the rest of a longer line.
type common struct{ *template }

func (c common) split(line string, f *fields) error {
	if err := c.template.split(line, f); err != nil {
		return err
	}
	if strings.Contains(f[ignored], `"`) {
		return errTrailing
	}
	return nil
}

// lookalikes are files that get mistaken for access logs.
var lookalikes = []struct {
	start *regexp.Regexp
	cause error
}{
	{regexp.MustCompile(`^(\d{4}/\d\d/\d\d [\d:]{8} \[\w+\]|\[\w{3} \w{3} \d\d [\d:.]+ \d{4}\])`), errors.New("this is an error log, not an access log")},
	{regexp.MustCompile(`^\{"log":`), errors.New("this is Docker's wrapping of a log: pipe `docker logs` in instead")},
	{regexp.MustCompile(`^(\[\s*(\{|$)|"[^"]+": |[{}],?$)`), errors.New("this JSON is not one object a line: pipe it through `jq -c '.[]'`, or `jq -c .` if it is no array")},
	{regexp.MustCompile(`\x00`), errors.New("this is binary data: unpack anything but gzip first")},
}

// explain gives a better cause for an unreadable line, if it can.
func explain(line string, cause error) error {
	for _, lookalike := range lookalikes {
		if lookalike.start.MatchString(line) {
			return lookalike.cause
		}
	}
	return cause
}
