package main

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tiktoken-go/tokenizer/codec"
)

// The targets for the error per language or kind, as shares of the true count.
const (
	meanTarget  = 0.09
	worstTarget = 0.25
)

// deviations holds the signed relative error of each thing measured, by name.
type deviations map[string]float64

func (d deviations) mean() float64 {
	sum := 0.0
	for _, deviation := range d {
		sum += math.Abs(deviation)
	}
	return sum / float64(len(d))
}

func (d deviations) worst() (name string, size float64) {
	for _, candidate := range slices.Sorted(maps.Keys(d)) {
		if math.Abs(d[candidate]) >= size {
			name, size = candidate, math.Abs(d[candidate])
		}
	}
	return name, size
}

func (d deviations) meetTargets() bool {
	_, worst := d.worst()
	return d.mean() <= meanTarget && worst <= worstTarget
}

func (d deviations) String() string {
	name, worst := d.worst()
	return fmt.Sprintf("mean %.1f%%, worst %.1f%% (%s), of %d", 100*d.mean(), 100*worst, name, len(d))
}

// ruleOfThumb is the usual estimate: characters ÷ 4, and CJK characters ÷ 1.5.
func ruleOfThumb(text string) float64 {
	tokens := 0.0
	for _, character := range text {
		if unicode.In(character, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) {
			tokens += 1 / 1.5
		} else {
			tokens += 1.0 / 4
		}
	}
	return tokens
}

// A method is one way to estimate, applied to whole samples or, where pieceSize is set, to each piece of them.
type method struct {
	name      string
	pieceSize int
	estimate  func(text string) (float64, error)
}

func (m method) measure(samples []sample, o200k *codec.Codec) (deviations, error) {
	measured := deviations{}
	for _, s := range samples {
		pieces := []string{s.text}
		if m.pieceSize > 0 {
			pieces = split(s.text, m.pieceSize)
		}
		for i, piece := range pieces {
			actual, err := o200k.Count(piece)
			if err != nil {
				return nil, err
			}
			estimated, err := m.estimate(piece)
			if err != nil {
				return nil, err
			}
			name := s.kind + " in " + s.source
			if m.pieceSize > 0 {
				name += fmt.Sprint(", piece ", i)
			}
			measured[name] = estimated/float64(actual) - 1
		}
	}
	return measured, nil
}

// report prints the errors on the held-out samples. It fails if the estimate, as the edge calls it, misses a target.
func report(samples []sample, lua *estimator, o200k *codec.Codec) error {
	within := func(budget int) func(string) (float64, error) {
		return func(text string) (float64, error) { return lua.tokens(text, budget) }
	}
	thumb := func(text string) (float64, error) { return ruleOfThumb(text), nil }
	methods := []method{
		{"default budget", 0, within(defaultBudget)},
		{"rule of thumb", 0, thumb},
		{"every byte read", 0, within(math.MaxInt32)},
		{"budget of 256", 0, within(256)},
		{"budget of 32", 0, within(32)},
		{"400-byte pieces", 400, within(defaultBudget)},
		{"400-byte pieces, rule of thumb", 400, thumb},
	}
	results := make([]deviations, len(methods))
	for i, m := range methods {
		var err error
		if results[i], err = m.measure(samples, o200k); err != nil {
			return err
		}
	}

	estimate, rule := results[0], results[1]
	fmt.Printf("%-36s %8s %14s\n", "held-out sample", "estimate", "rule of thumb")
	kinds := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(estimate)) {
		kinds[strings.Fields(name)[0]] = true
		fmt.Printf("%-36s %+7.1f%% %+13.1f%%\n", name, 100*estimate[name], 100*rule[name])
	}
	fmt.Printf("\n%d languages and kinds\n", len(kinds))
	for i, m := range methods {
		fmt.Printf("%-32s %v\n", m.name, results[i])
	}
	if !estimate.meetTargets() {
		return fmt.Errorf("want mean %.0f%% and worst %.0f%%, got %v", 100*meanTarget, 100*worstTarget, estimate)
	}
	return nil
}
