package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// ScriptHeader carries a call's Script, as JSON.
const ScriptHeader = "X-Standin-Script"

// A Script says how to answer one call. It travels in a request header, so it must fit Nginx's 8 KB for one;
// register a Reply for anything larger.
type Script struct {
	// Account labels the Tally that the call is added to.
	Account string `json:"account,omitempty"`

	// Input and Output are the call's whole usage, and zero is reported as zero. Cached and CacheWrite are parts
	// of Input, and Reasoning is part of Output: each dialect splits them as its vendor does.
	Input      int `json:"input,omitempty"`
	Output     int `json:"output,omitempty"`
	Cached     int `json:"cached,omitempty"`
	CacheWrite int `json:"cache_write,omitempty"`
	Reasoning  int `json:"reasoning,omitempty"`
	// OmitUsage keeps the usage out of the reply. It is tallied all the same.
	OmitUsage bool `json:"omit_usage,omitempty"`

	// Events is the number of text events (default 1), each holding Text (default DefaultText). A plain reply
	// holds them all, joined.
	Events int    `json:"events,omitempty"`
	Text   string `json:"text,omitempty"`

	// Delay passes before the reply's header, holding a worker if they are limited, and Interval between two text events.
	Delay    time.Duration `json:"delay,omitempty"`
	Interval time.Duration `json:"interval,omitempty"`

	// Gate holds the reply until Upstream.Release is called with that name, or the client leaves. With
	// StallAfter, a stream is held after that many text events instead.
	Gate       string `json:"gate,omitempty"`
	StallAfter int    `json:"stall_after,omitempty"`

	// Status, from 400 up, fails the call with the dialect's error body.
	Status int `json:"status,omitempty"`
	// Headers are set on the reply.
	Headers map[string]string `json:"headers,omitempty"`
	// Reply names a registered Reply to send instead, on any path. Its chunks count as text events.
	Reply string `json:"reply,omitempty"`
}

// DefaultText is the text of an event whose script names none.
const DefaultText = "Hello from the stand-in."

// Header returns the request header that carries the script, ready for http.Header.Set or an SDK's WithHeader.
func (s Script) Header() (name, value string) {
	return ScriptHeader, encode(s)
}

func readScript(header http.Header) (Script, error) {
	script := Script{Input: 8, Output: 6}
	if value := header.Get(ScriptHeader); value != "" {
		script = Script{}
		decoder := json.NewDecoder(strings.NewReader(value))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&script); err != nil {
			return script, fmt.Errorf("%s: %w", ScriptHeader, err)
		}
	}
	script.Events = max(script.Events, 1)
	script.Text = cmp.Or(script.Text, DefaultText)
	return script, nil
}

// encode writes JSON as the vendors do, with <, > and & unescaped.
func encode[T string | Script](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // cannot fail for these types
	return strings.TrimSuffix(text.String(), "\n")
}
