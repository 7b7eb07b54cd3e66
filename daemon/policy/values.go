package policy

import (
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A policy must mean the same on a machine with no zone files.

	"github.com/xhit/go-str2duration/v2"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/money"
)

func oneOf[T ~string](target *T, text string, choices ...T) error {
	choice := T(strings.ToLower(text))
	if !slices.Contains(choices, choice) {
		return fmt.Errorf("%q is not one of %v", text, choices)
	}
	*target = choice
	return nil
}

// Mode says whether automatic decisions are carried out or only recorded.
type Mode string

const (
	Enforce Mode = "enforce"
	Shadow  Mode = "shadow"
)

func (m *Mode) parse(text string) error { return oneOf(m, text, Enforce, Shadow) }

// Zone is an IANA time zone.
type Zone struct{ location *time.Location }

func (z *Zone) parse(text string) error {
	location, err := time.LoadLocation(text)
	if err != nil || text == "Local" {
		return fmt.Errorf("%q is not a time zone; use an IANA name, with its capitals, such as Asia/Shanghai", text)
	}
	z.location = location
	return nil
}

func (z Zone) MarshalText() ([]byte, error) { return []byte(z.location.String()), nil }

// Range is an address or a CIDR range.
type Range struct{ netip.Prefix }

func (r *Range) parse(text string) (err error) {
	r.Prefix, err = client.ParseRange(text)
	return err
}

// Count is a whole number above zero, so the zero value means "not set".
type Count int64

const maxCount = 1e15

func (c *Count) parse(text string) error {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || number != math.Trunc(number) || number < 1 || number > maxCount {
		return fmt.Errorf("%q is not a whole number from 1 to 10^15, written without commas", text)
	}
	*c = Count(number)
	return nil
}

// Factor is a multiplier above zero.
type Factor float64

func (f *Factor) parse(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number >= 0.01 && number <= 100) {
		return fmt.Errorf("%q is not a number from 0.01 to 100", text)
	}
	*f = Factor(number)
	return nil
}

// Price is an amount of money that may be zero.
type Price struct{ money.Amount }

func (p *Price) parse(text string) (err error) {
	p.Amount, err = money.Parse(text)
	return err
}

// Budget is an amount of money above zero.
type Budget struct{ money.Amount }

func (b *Budget) parse(text string) (err error) {
	if b.Amount, err = money.Parse(text); err == nil && b.Amount == 0 {
		return fmt.Errorf("a budget of %s would refuse every call; leave it out for no limit", text)
	}
	return err
}

// Duration is a length of time such as 90s, 10m or 7d.
type Duration time.Duration

// ParseDuration reads a length of time from one second to ten years.
func ParseDuration(text string) (time.Duration, error) {
	length, err := str2duration.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || length < time.Second || length > 3660*24*time.Hour {
		return 0, fmt.Errorf("%q is not a duration from 1s to ten years, such as 90s, 10m, 2h or 7d", text)
	}
	return length, nil
}

func (d *Duration) parse(text string) error {
	length, err := ParseDuration(text)
	*d = Duration(length)
	return err
}

func (d Duration) String() string { return str2duration.String(time.Duration(d)) }

func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// Rate is a number of requests per second, minute, hour or day.
type Rate struct {
	count float64
	unit  string
}

var (
	rateText    = regexp.MustCompile(`^(\d*\.?\d+) ?(?:r|req)? ?/ ?(s|sec|second|m|min|minute|h|hr|hour|d|day)$`)
	unitSeconds = map[string]float64{"s": 1, "m": 60, "h": 3600, "d": 86400}
)

func (r *Rate) parse(text string) error {
	parts := rateText.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return fmt.Errorf("%q is not a rate such as 20/s, 10/m, 100/h or 500/d", text)
	}
	count, _ := strconv.ParseFloat(parts[1], 64)
	rate := Rate{count, parts[2][:1]}
	if rate.PerSecond() < 1.0/86400 || rate.PerSecond() > 1e6 {
		return fmt.Errorf("%s is not between 1/d and 1000000/s", text)
	}
	*r = rate
	return nil
}

// PerSecond returns the rate, or 0 when none is set.
func (r Rate) PerSecond() float64 {
	if r.count == 0 {
		return 0
	}
	return r.count / unitSeconds[r.unit]
}

func (r Rate) String() string { return strconv.FormatFloat(r.count, 'f', -1, 64) + "/" + r.unit }

func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }
