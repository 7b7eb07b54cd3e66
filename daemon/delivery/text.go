package delivery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tideweir/tideweir/daemon/alert"
)

const (
	paragraphBreak = "\n\n"
	timeLayout     = "2006-01-02 15:04:05 MST"

	maxTitle, maxSubject, maxMessage = 200, 120, 700
	// minReport is the least of a report that is worth showing.
	minReport = 100
	// footerBytes is kept free for the line that counts what did not fit.
	footerBytes = 80
)

// states are in the order in which people should read them.
var states = []alert.State{alert.Firing, alert.OneOff, alert.Resolved}

// room is what a channel can take: bytes of text in all, notices spelled out, and bytes for each.
type room struct{ bytes, entries, entryBytes int }

// title counts the notices by state and kind. It goes into headers, so it holds nothing that a caller wrote.
func (m Message) title() string {
	var parts []string
	for _, state := range states {
		var kinds []string
		for _, n := range m.Notices {
			if n.State == state {
				kinds = append(kinds, n.Alert.Kind)
			}
		}
		slices.Sort(kinds)
		if count := len(kinds); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (%s)", count, state, strings.Join(slices.Compact(kinds), ", ")))
		}
	}
	return clip(inert("Tideweir: "+strings.Join(parts, "; ")), maxTitle)
}

func (m Message) text(r room) string { return strings.Join(m.paragraphs(r), paragraphBreak) }

// paragraphs returns the title, then as many notices as fit. Reports get the room that is left, so that a long
// one crowds no alert out.
func (m Message) paragraphs(r room) []string {
	notices := slices.SortedStableFunc(slices.Values(m.Notices), func(a, b alert.Notice) int {
		return cmp.Or(slices.Index(states, a.State)-slices.Index(states, b.State), cmp.Compare(a.Alert.Kind, b.Alert.Kind))
	})
	title := m.title()
	free := r.bytes - len(title) - footerBytes
	var entries []string
	for _, n := range notices[:min(len(notices), r.entries)] {
		entry := m.entry(n)
		if len(entry)+len(paragraphBreak) > free {
			break
		}
		entries, free = append(entries, entry), free-len(entry)-len(paragraphBreak)
	}
	for i, entry := range entries {
		if limit := min(free, r.entryBytes-len(entry)); limit >= minReport && notices[i].State != alert.Resolved {
			report := clip(quoted(notices[i].Alert.Report), limit)
			entries[i], free = entry+report, free-len(report)
		}
	}
	if more := len(notices) - len(entries); more > 0 {
		entries = append(entries, fmt.Sprintf(`And %d more; "tideweir alerts" lists them.`, more))
	}
	return append([]string{title}, entries...)
}

func (m Message) entry(n alert.Notice) string {
	a := n.Alert
	when := a.Raised.In(m.Time.Location()).Format(timeLayout)
	if n.State == alert.Resolved {
		when += " to " + a.Ends.In(m.Time.Location()).Format(timeLayout)
	}
	return fmt.Sprintf("%s %s: %s\n%s\n  %s", strings.ToUpper(string(n.State)), inert(a.Kind),
		clip(inert(a.Subject), maxSubject), when, clip(inert(a.Message), maxMessage))
}

// quoted marks each line of a report, so that none can pose as an alert.
func quoted(report string) string {
	var lines strings.Builder
	for line := range strings.Lines(report) {
		lines.WriteString(strings.TrimRight("\n  | "+inert(line), " "))
	}
	return lines.String()
}
