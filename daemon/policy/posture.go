package policy

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Posture says when a backend counts as suffering, and how far limits drop in defence.
type Posture struct {
	Enabled       *bool   `json:"enabled,omitzero"`
	Latency       Latency `json:"latency,omitzero"`
	ErrorShare    Share   `json:"error_share,omitzero"`
	Load          Share   `json:"load,omitzero"`
	Overload      Share   `json:"overload,omitzero"`
	QueueDepth    Count   `json:"queue_depth,omitzero"`
	DefenceFactor Share   `json:"defence_factor,omitzero"`
}

// PostureRules returns the posture's rules with their defaults filled in.
func (p *Policy) PostureRules() Posture {
	rules := p.Posture
	rules.Enabled = cmp.Or(rules.Enabled, new(true))
	rules.Latency = cmp.Or(rules.Latency, Latency(time.Second))
	rules.ErrorShare = cmp.Or(rules.ErrorShare, 0.2)
	rules.Load = cmp.Or(rules.Load, 0.85)
	rules.Overload = cmp.Or(rules.Overload, max(rules.Load, 0.95))
	rules.DefenceFactor = cmp.Or(rules.DefenceFactor, 0.5)
	return rules
}

// Share is a part of a whole, written 0.2 or 20%.
type Share float64

// ParseShare reads a share above 0 and up to 1.
func ParseShare(text string) (float64, error) {
	digits, isPercent := strings.CutSuffix(text, "%")
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if isPercent {
		number /= 100
	}
	if err != nil || !(number > 0 && number <= 1) {
		return 0, fmt.Errorf("%q is not a share above 0 and up to 1, such as 0.2 or 20%%", text)
	}
	return number, nil
}

func (s *Share) parse(text string) error {
	number, err := ParseShare(text)
	*s = Share(number)
	return err
}

// Latency is a length of time that may be under a second.
type Latency time.Duration

func (l *Latency) parse(text string) error {
	length, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || length < time.Millisecond {
		return fmt.Errorf("%q is not a time such as 300ms or 2s", text)
	}
	*l = Latency(length)
	return nil
}

func (l Latency) MarshalText() ([]byte, error) { return []byte(time.Duration(l).String()), nil }
