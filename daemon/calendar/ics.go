package calendar

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
	"github.com/teambition/rrule-go"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const longestEventDays = 366

var (
	// A bare 班 counts only when it stands alone: it is also part of ordinary words.
	makeUpTitle = regexp.MustCompile(`(?i)[补補上]班|(^|\P{Han})班($|\P{Han})|(make-?up|special|adjusted) work(ing)? ?day`)
	fold        = regexp.MustCompile(`\r?\n[ \t]([ \t]*\S)`)
	lineEnd     = regexp.MustCompile(`\s*[\r\n]\s*`)
	eventLength = regexp.MustCompile(`^\+?P(\d{1,4})([DW])`)
)

// Imported is what an ICS file says about a range of dates. Both lists are sorted.
type Imported struct {
	Holidays       []Date
	MakeUpWorkdays []Date
}

// ReadICS lists the days from first to last, inclusive, that the events of an iCalendar file
// cover. An event whose title marks it as worked (班, 补班, "make-up workday") gives make-up
// workdays, and any other gives holidays. Dates are taken as written, with no zone conversion.
func ReadICS(r io.Reader, first, last Date) (Imported, error) {
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return Imported{}, err
	}
	// Files edited by hand have stray spaces, which the parser refuses. Before a fold they are text.
	tidy := lineEnd.ReplaceAllString(fold.ReplaceAllString(string(text), "$1"), "\r\n")
	parsed, err := ics.ParseCalendar(strings.NewReader(strings.TrimSpace(tidy) + "\r\n"))
	if err != nil {
		return Imported{}, fmt.Errorf("not an iCalendar (.ics) file: %w", err)
	}
	events := parsed.Events()
	if len(events) == 0 {
		return Imported{}, errors.New("the calendar file holds no events")
	}

	holidays, workdays := map[Date]bool{}, map[Date]bool{}
	moved := movedOccurrences(events)
	var problems []error
	for i, event := range events {
		if strings.EqualFold(property(event, ics.ComponentPropertyStatus), "CANCELLED") {
			continue
		}
		title := property(event, ics.ComponentPropertySummary)
		dates, err := eventDates(event, moved[event.Id()], first, last)
		if err != nil {
			problems = append(problems, fmt.Errorf("event %d (%q): %w", i+1, title, err))
		}
		list := holidays
		if makeUpTitle.MatchString(title) {
			list = workdays
		}
		for _, date := range dates {
			list[date] = true
		}
	}
	if len(problems) > 0 {
		return Imported{}, errors.Join(problems...)
	}
	maps.DeleteFunc(holidays, func(date Date, _ bool) bool { return workdays[date] })
	return Imported{slices.Sorted(maps.Keys(holidays)), slices.Sorted(maps.Keys(workdays))}, nil
}

// movedOccurrences lists, by UID, the occurrences of recurring events that other events replace.
func movedOccurrences(events []*ics.VEvent) map[string][]Date {
	moved := map[string][]Date{}
	for _, event := range events {
		if date, err := icsDate(property(event, ics.ComponentPropertyRecurrenceId)); err == nil {
			moved[event.Id()] = append(moved[event.Id()], date)
		}
	}
	return moved
}

func eventDates(event *ics.VEvent, moved []Date, first, last Date) ([]Date, error) {
	start, err := icsDate(property(event, ics.ComponentPropertyDtStart))
	if err != nil {
		return nil, fmt.Errorf("DTSTART: %w", err)
	}
	days, err := eventDays(event, start)
	if err != nil {
		return nil, err
	}
	starts, err := occurrences(event, start, first-days, last)
	if err != nil {
		return nil, err
	}
	excluded, err := listedDates(event, ics.ComponentPropertyExdate)
	if err != nil {
		return nil, err
	}
	if !event.HasProperty(ics.ComponentPropertyRecurrenceId) {
		excluded = append(excluded, moved...)
	}
	var dates []Date
	for _, start := range starts {
		if slices.Contains(excluded, start) {
			continue
		}
		for date := max(start, first); date < start+days && date <= last; date++ {
			dates = append(dates, date)
		}
	}
	return dates, nil
}

// eventDays counts the days that one occurrence touches. An end at midnight is exclusive.
func eventDays(event *ics.VEvent, start Date) (Date, error) {
	days := Date(1)
	if text := property(event, ics.ComponentPropertyDtEnd); text != "" {
		end, err := icsDate(text)
		if err != nil {
			return 0, fmt.Errorf("DTEND: %w", err)
		}
		if end < start {
			return 0, fmt.Errorf("it ends on %s, before it starts on %s", end, start)
		}
		days = end - start
		if strings.Trim(text[len("20060102"):], "T0Z") != "" {
			days++
		}
	} else if match := eventLength.FindStringSubmatch(property(event, ics.ComponentPropertyDuration)); match != nil {
		if _, err := fmt.Sscanf(match[1], "%d", (*int32)(&days)); err != nil {
			return 0, fmt.Errorf("DURATION: %w", err)
		}
		if match[2] == "W" {
			days *= 7
		}
	}
	if days > longestEventDays {
		return 0, fmt.Errorf("it lasts %d days, which is too long for a holiday", days)
	}
	return max(days, 1), nil
}

func occurrences(event *ics.VEvent, start, first, last Date) ([]Date, error) {
	starts, err := listedDates(event, ics.ComponentPropertyRdate)
	if err != nil {
		return nil, err
	}
	starts = append(starts, start)
	text := property(event, ics.ComponentPropertyRrule)
	if text == "" {
		return starts, nil
	}
	option, err := rrule.StrToROption(text)
	if err != nil {
		return nil, fmt.Errorf("RRULE %q: %w", text, err)
	}
	if option.Freq > rrule.DAILY {
		return nil, fmt.Errorf("RRULE %q repeats more often than daily", text)
	}
	option.Dtstart = start.midnight()
	option.Byhour, option.Byminute, option.Bysecond = nil, nil, nil
	rule, err := rrule.NewRRule(*option)
	if err != nil {
		return nil, fmt.Errorf("RRULE %q: %w", text, err)
	}
	for _, t := range rule.Between(first.midnight(), last.midnight(), true) {
		starts = append(starts, DateOf(t))
	}
	return starts, nil
}

func listedDates(event *ics.VEvent, name ics.ComponentProperty) ([]Date, error) {
	var dates []Date
	for _, list := range event.GetProperties(name) {
		for text := range strings.SplitSeq(list.Value, ",") {
			date, err := icsDate(text)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			dates = append(dates, date)
		}
	}
	return dates, nil
}

func icsDate(text string) (Date, error) {
	day, _, _ := strings.Cut(text, "T")
	t, err := time.Parse("20060102", day)
	if err != nil {
		return 0, fmt.Errorf("%q is not a date like 20260101", text)
	}
	return DateOf(t), nil
}

func property(event *ics.VEvent, name ics.ComponentProperty) string {
	if found := event.GetProperty(name); found != nil {
		return strings.TrimSpace(found.Value)
	}
	return ""
}
