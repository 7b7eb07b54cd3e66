package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/netip"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/sheet"
)

const (
	// MaxList is the most entries that one file may have.
	MaxList = 1_000_000
	// MaxReason is the longest reason, in bytes.
	MaxReason = 500
)

// Entry is one line of a list. Its expiry and reason may be left out.
type Entry struct {
	Target  netip.Prefix
	Expires time.Time
	Reason  string
}

var listColumns = sheet.Columns{Required: []string{"target"}, Optional: []string{"expires", "reason"}}

// ReadList reads a table with a target column, or else plain text with addresses and ranges. Dates with no
// zone are in location.
func ReadList(kind Kind, content []byte, location *time.Location) ([]Entry, error) {
	text, err := sheet.Text(content)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	add := func(target, expires, reason string) (err error) {
		entry := Entry{Reason: strings.ToValidUTF8(reason, "\uFFFD")}
		if entry.Target, err = ParseTarget(kind, target); err != nil {
			return err
		}
		if expires != "" {
			if entry.Expires, err = sheet.ParseTime(expires, location); err != nil {
				return fmt.Errorf("expires: %w", err)
			}
		}
		if len(entry.Reason) > MaxReason {
			return fmt.Errorf("the reason is longer than %d bytes", MaxReason)
		}
		if entries = append(entries, entry); len(entries) > MaxList {
			return fmt.Errorf("the file lists more than %d entries", MaxList)
		}
		return nil
	}
	err = listColumns.Read(text, func(_ int, cells map[string]string) error {
		return add(sheet.FromText(cells["target"]), cells["expires"], sheet.FromText(cells["reason"]))
	})
	if errors.Is(err, sheet.ErrNoHeader) {
		err = readPlain(string(text), func(target, reason string) error { return add(target, "", reason) })
	}
	if err == nil && len(entries) == 0 {
		err = errors.New("the file lists no address")
	}
	return entries, err
}

// A semicolon starts a comment, as in Spamhaus's lists, unless an address follows it.
var commentStart = regexp.MustCompile(`#|;\s*(?:[^\s\da-fA-F:;]|[a-fA-F][\da-fA-F]*(?:[^\da-fA-F:]|$)|$)`)

func readPlain(text string, add func(target, reason string) error) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		line, reason := strings.TrimSpace(line), ""
		if strings.HasPrefix(line, ";") {
			continue
		}
		if strings.ContainsAny(line, "#;") {
			if at := commentStart.FindStringIndex(line); at != nil {
				line, reason = line[:at[0]], strings.TrimSpace(line[at[0]+1:])
			}
		}
		for _, target := range strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;"`, r) }) {
			if err := add(target, reason); err != nil {
				return fmt.Errorf("line %d: %w; start a comment with #, or give a table the heading target", number, err)
			}
		}
	}
	return nil
}

// exactTarget spells out the length of a single IPv6 address, which a ban would otherwise read as its /64.
func (v Verdict) exactTarget() string {
	if target, err := client.ParseRange(v.Target); err == nil && target.Addr().Is6() {
		return target.String()
	}
	return v.Target
}

// WriteText writes one target on each line.
func WriteText(w io.Writer, verdicts iter.Seq[Verdict]) error {
	for v := range verdicts {
		if _, err := fmt.Fprintln(w, v.exactTarget()); err != nil {
			return err
		}
	}
	return nil
}

// WriteCSV writes a table that ReadList reads back whole.
func WriteCSV(w io.Writer, verdicts iter.Seq[Verdict]) error {
	return sheet.Write(w, func(yield func([]string) bool) {
		if !yield([]string{"target", "expires", "reason"}) {
			return
		}
		for v := range verdicts {
			expires := ""
			if !v.Expires.IsZero() {
				expires = v.Expires.Format(time.RFC3339Nano)
			}
			if !yield([]string{v.exactTarget(), expires, sheet.AsText(v.Reason)}) {
				return
			}
		}
	})
}

// Verdict returns the entry as a verdict from now, with a length and a reason for where it has none.
func (e Entry) Verdict(kind Kind, now time.Time, length time.Duration, reason string) Verdict {
	v := New(kind, e.Target, now, length)
	v.Expires, v.Reason = cmp.Or(e.Expires.Truncate(time.Millisecond), v.Expires), cmp.Or(e.Reason, reason)
	return v
}

// Outlasts reports whether v ends no earlier than other.
func (v Verdict) Outlasts(other Verdict) bool {
	return v.Expires.IsZero() || (!other.Expires.IsZero() && !v.Expires.Before(other.Expires))
}
