package accesslog

import (
	"math"
	"strconv"
	"strings"
	"time"
)

const localLayout = "02/Jan/2006:15:04:05 -0700"

// clock parses the times of one log. It remembers the last minute, which most lines share.
type clock struct {
	before, after string // the text around the seconds
	minute        int64
}

func (c *clock) parse(text string) (t time.Time, wholeSeconds, ok bool) {
	if n := len(c.before); n > 0 && len(text) == n+2+len(c.after) && text[:n] == c.before && text[n+2:] == c.after {
		if tens, units := text[n]-'0', text[n+1]-'0'; tens < 6 && units < 10 {
			return time.Unix(c.minute+int64(tens*10+units), 0).UTC(), true, true
		}
	}

	var layout string
	var secondsAt int
	switch {
	case len(text) >= len(localLayout) && text[2] == '/':
		layout, secondsAt = localLayout, len("02/Jan/2006:15:04:")
	case len(text) > len(time.DateTime) && text[4] == '-':
		layout, secondsAt = isoLayout(text), len("2006-01-02T15:04:")
	default:
		return parseUnix(text)
	}
	t, err := time.Parse(layout, text)
	if err != nil {
		return time.Time{}, false, false
	}
	wholeSeconds = !strings.ContainsAny(text, ".,")
	if wholeSeconds && text[secondsAt-1] == ':' {
		*c = clock{text[:secondsAt], text[secondsAt+2:], t.Unix() - int64(t.Second())}
	}
	return t.UTC(), wholeSeconds, true
}

// isoLayout allows the variations that loggers make on RFC 3339. All need an offset.
func isoLayout(text string) string {
	spaced, bareOffset := text[10] == ' ', text[len(text)-1] != 'Z' && text[len(text)-3] != ':'
	switch {
	case spaced && bareOffset:
		return "2006-01-02 15:04:05Z0700"
	case spaced:
		return "2006-01-02 15:04:05Z07:00"
	case bareOffset:
		return "2006-01-02T15:04:05Z0700"
	}
	return time.RFC3339
}

// parseUnix reads seconds since 1970, or milli-, micro- or nanoseconds, told apart by size.
func parseUnix(text string) (t time.Time, wholeSeconds, ok bool) {
	const earliest, latest = 1e8, 1e10
	seconds, err := strconv.ParseFloat(text, 64)
	wholeSeconds = seconds < latest && !strings.Contains(text, ".")
	for range 3 {
		if seconds >= latest {
			seconds /= 1000
		}
	}
	if err != nil || !(seconds >= earliest && seconds < latest) {
		return time.Time{}, false, false
	}
	return time.UnixMicro(int64(math.Round(seconds * 1e6))).UTC(), wholeSeconds, true
}
