// Fit makes the weights behind the edge's estimate of tokens in text, and measures that estimate against the o200k
// tokenizer on other sources. scripts/fit-estimate gathers the corpus and runs it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/tiktoken-go/tokenizer/codec"
)

const (
	observationSize = 256
	heldOutSize     = 20_000
)

func main() {
	corpusDir := flag.String("corpus", "", "folder that holds each Debian package, unpacked under its own name")
	luaDir := flag.String("lua", "lua", "folder of the edge's Lua modules")
	measureOnly := flag.Bool("measure-only", false, "measure the present weights and write nothing")
	listPackages := flag.Bool("packages", false, "print the Debian packages that the corpus needs")
	flag.Parse()

	if *listPackages {
		for _, src := range slices.Concat(fittedSources, heldOutSources) {
			fmt.Println(src.pkg)
		}
		return
	}
	if err := run(*corpusDir, *luaDir, *measureOnly); err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(1)
	}
}

func run(corpusDir, luaDir string, measureOnly bool) error {
	if corpusDir == "" {
		return errors.New("-corpus is missing; scripts/fit-estimate gathers one")
	}
	o200k := codec.NewO200kBase()
	heldOut, err := loadCorpus(corpusDir, heldOutSources, func(string) int { return heldOutSize })
	if err != nil {
		return err
	}
	var units []int
	if !measureOnly {
		if units, err = fit(corpusDir, o200k); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(luaDir, weightsFile), []byte(weightsModule(units)), 0o644); err != nil {
			return err
		}
	}

	lua, err := newEstimator(luaDir)
	if err != nil {
		return err
	}
	defer lua.close()
	if !measureOnly {
		if err := checkAgreement(lua, units, heldOut); err != nil {
			return err
		}
	}
	return report(heldOut, lua, o200k)
}

// fittedSize gives more room to what prompts hold most.
func fittedSize(kind string) int {
	if slices.Contains([]string{"en", "zh", "code", "json", "markdown"}, kind) {
		return 250_000
	}
	return 80_000
}

func fit(corpusDir string, o200k *codec.Codec) ([]int, error) {
	samples, err := loadCorpus(corpusDir, fittedSources, fittedSize)
	if err != nil {
		return nil, err
	}
	var observations []observation
	size := 0
	for _, s := range append(samples, syntheticSamples()...) {
		importance := 1.0
		if s.kind == "en" { // it shares its letters with 26 other languages, which would pull it towards their mean
			importance = 3
		}
		for _, piece := range split(s.text, observationSize) {
			tokens, err := o200k.Count(piece)
			if err != nil {
				return nil, err
			}
			observations = append(observations, observation{piece, tokens, importance})
		}
		size += len(s.text)
	}
	fmt.Printf("fitting %d weights to %.1f MB\n\n", featureCount, float64(size)/1e6)
	return solve(observations), nil
}

// checkAgreement fails if the Lua computes another sum than the one that was fitted.
func checkAgreement(lua *estimator, units []int, samples []sample) error {
	for _, s := range samples {
		fitted := 0.0
		for feature, times := range features(s.text) {
			fitted += times * float64(units[feature]) / unitsPerToken
		}
		counted, err := lua.tokens(s.text, len(s.text))
		if err != nil {
			return err
		}
		if math.Abs(counted-fitted) > 1e-6 {
			return fmt.Errorf("%s in %s: the Lua counts %v tokens, features.go %v", s.kind, s.source, counted, fitted)
		}
	}
	return nil
}
