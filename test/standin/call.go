package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// A call is a script together with what its request asked for.
type call struct {
	Script
	id      string
	created time.Time
	url     *url.URL

	fields       map[string]json.RawMessage
	model        string // as a JSON string
	streams      bool
	includeUsage bool
}

var modelInPath = regexp.MustCompile(`/(?:models|deployments)/([^/:]+)`)

// readBody is as strict as the vendors, so that a request which a gateway damaged is noticed. Names match in their
// exact case, and the last of two equal names wins.
func (c *call) readBody(body []byte, speaks *dialect) error {
	if err := json.Unmarshal(body, &c.fields); err != nil {
		return fmt.Errorf("the body is not a JSON object: %w", err)
	}
	model := "stand-in"
	if match := modelInPath.FindStringSubmatch(c.url.Path); match != nil {
		model = match[1]
	}
	c.streams = speaks.streamsByDefault
	if err := errors.Join(readField(c.fields, "model", &model), readField(c.fields, "stream", &c.streams)); err != nil {
		return err
	}
	c.model = encode(model)

	var options map[string]json.RawMessage
	if err := readField(c.fields, "stream_options", &options); err != nil {
		return err
	}
	switch {
	case options != nil && !c.streams:
		return errors.New("stream_options is only allowed when stream is true")
	case options["include_usage"] != nil && !speaks.takesStreamOptions:
		return errors.New("unknown parameter: stream_options.include_usage")
	}
	return readField(options, "include_usage", &c.includeUsage)
}

// readField leaves target alone when the field is absent or null.
func readField(fields map[string]json.RawMessage, name string, target any) error {
	if raw, ok := fields[name]; ok {
		if err := json.Unmarshal(raw, target); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// inputs counts what a field asks to have embedded. A string is one input, and so is a list of token ids.
func (c *call) inputs(field string) int {
	var items []json.RawMessage
	if json.Unmarshal(c.fields[field], &items) != nil || len(items) == 0 || !strings.ContainsAny(string(items[0][:1]), `"[{`) {
		return 1
	}
	return len(items)
}

func (c *call) eventText() string { return encode(c.Text) }
func (c *call) wholeText() string { return encode(strings.Repeat(c.Text, c.Events)) }

// usage formats a reply's usage fields, or gives nothing when the script omits them.
func (c *call) usage(format string, counts ...any) string {
	if c.OmitUsage {
		return ""
	}
	return fmt.Sprintf(format, counts...)
}

// unlessZero formats a count for the APIs that leave zeros out.
func unlessZero(name string, count int) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf(`,%q:%d`, name, count)
}
