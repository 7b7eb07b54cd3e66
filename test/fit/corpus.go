package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A sample is the text that one source has in one language or of one kind.
type sample struct {
	source, kind, text string
}

// Below this size, a sample's error is mostly chance.
const smallestSample = 1500

// loadCorpus draws about limit(kind) bytes of each kind from each source, the same ones every time.
func loadCorpus(dir string, sources []source, limit func(kind string) int) ([]sample, error) {
	var samples []sample
	for _, src := range sources {
		byKind, err := readSource(dir, src)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", src.pkg, err)
		}
		if len(byKind) == 0 {
			return nil, fmt.Errorf("no text in %s matches %s", src.pkg, src.pattern)
		}
		for _, kind := range slices.Sorted(maps.Keys(byKind)) {
			paragraphs := byKind[kind]
			if kind != "en" { // unfinished translations fall back to English
				maps.DeleteFunc(paragraphs, func(paragraph string, _ bool) bool { return byKind["en"][paragraph] })
			}
			if text := draw(slices.Sorted(maps.Keys(paragraphs)), limit(kind)); len(text) >= smallestSample {
				samples = append(samples, sample{src.pkg, kind, text})
			}
		}
	}
	return samples, nil
}

// readSource returns the set of paragraphs of each kind.
func readSource(dir string, src source) (map[string]map[string]bool, error) {
	pattern := regexp.MustCompile(src.pattern)
	byKind := map[string]map[string]bool{}
	err := filepath.WalkDir(filepath.Join(dir, src.pkg), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		match := pattern.FindStringSubmatch(strings.TrimPrefix(path, dir))
		if match == nil {
			return nil
		}
		kind := src.kind
		if kind == "" {
			if kind = languageOf(match[1]); kind == "" {
				return nil
			}
		}
		file, err := readUnzipped(path)
		if err != nil {
			return err
		}
		if byKind[kind] == nil {
			byKind[kind] = map[string]bool{}
		}
		for _, paragraph := range src.read(file) {
			if utf8.ValidString(paragraph) {
				byKind[kind][paragraph] = true
			}
		}
		return nil
	})
	return byKind, err
}

func readUnzipped(path string) ([]byte, error) {
	file, err := os.ReadFile(path)
	if err != nil || !strings.HasSuffix(path, ".gz") {
		return file, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}

func draw(paragraphs []string, limit int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for _, i := range random.Perm(len(paragraphs)) {
		if text.Len() >= limit {
			break
		}
		text.WriteString(paragraphs[i] + "\n")
	}
	return text.String()
}

// split cuts text into pieces of about size bytes: before a space where one is near, never inside a character.
func split(text string, size int) []string {
	var pieces []string
	for len(text) > size+size/4 {
		end := size + max(0, strings.IndexByte(text[size:size+size/4], ' '))
		for end > size-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return append(pieces, text)
}
