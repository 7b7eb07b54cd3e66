package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Shorter messages are labels on buttons, which say little about running text.
const shortestMessage = 50

var (
	paragraphElement = regexp.MustCompile(`(?s)<p>(.*?)</p>|<div\s+class="para">(.*?)</div>`)
	markupTag        = regexp.MustCompile(`<[^>]*>`)
	specimenField    = regexp.MustCompile(`(?m)^\s*(?:tester|specimen_\d+): "(.*)"$`)
)

func sentences(messages []string) []string {
	return slices.DeleteFunc(messages, func(message string) bool { return len(message) < shortestMessage })
}

func lines(file []byte) []string {
	return sentences(strings.Split(string(file), "\n"))
}

func unwrap(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

func fortunes(file []byte) []string {
	var sayings []string
	for saying := range strings.SplitSeq(string(file), "\n%\n") {
		withoutAuthor, _, _ := strings.Cut(saying, "\t--")
		sayings = append(sayings, unwrap(withoutAuthor))
	}
	return sentences(sayings)
}

func markupParagraphs(file []byte) []string {
	var paragraphs []string
	for _, element := range paragraphElement.FindAllString(string(file), -1) {
		paragraphs = append(paragraphs, unwrap(html.UnescapeString(markupTag.ReplaceAllString(element, ""))))
	}
	return sentences(paragraphs)
}

// specimens reads the sample paragraphs of a Google Fonts language file.
func specimens(file []byte) []string {
	var paragraphs []string
	for _, field := range specimenField.FindAllStringSubmatch(string(file), -1) {
		paragraphs = append(paragraphs, strings.Split(field[1], `\n`)...)
	}
	return sentences(paragraphs)
}

// catalogMessages reads the translations in a little-endian gettext .mo file.
func catalogMessages(file []byte) []string {
	word := func(at int) int { return int(binary.LittleEndian.Uint32(file[at:])) }
	if len(file) < 20 || binary.LittleEndian.Uint32(file) != 0x950412de {
		return nil
	}
	var messages []string
	for i := 1; i < word(8); i++ { // entry 0 is the catalog's header
		entry := word(16) + 8*i
		singular, _, _ := strings.Cut(string(file[word(entry+4):][:word(entry)]), "\x00")
		messages = append(messages, singular)
	}
	return sentences(messages)
}

// jsonMessages reads a MediaWiki message file, leaving out the messages that hold wiki markup.
func jsonMessages(file []byte) []string {
	var byName map[string]any
	if json.Unmarshal(file, &byName) != nil {
		return nil
	}
	var messages []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if message, ok := byName[name].(string); ok && !strings.ContainsAny(message, "{[<") {
			messages = append(messages, message)
		}
	}
	return sentences(messages)
}

// blocks keeps a file's layout, and only its start, so that no large file stands for its whole package.
func blocks(file []byte) []string {
	pieces := split(string(file), 1024)
	return pieces[:min(len(pieces), 24)]
}

// jsonBothWays gives JSON as people indent it and as programs send it.
func jsonBothWays(file []byte) []string {
	var compact bytes.Buffer
	if json.Compact(&compact, file) != nil {
		return nil
	}
	return append(blocks(file), blocks(compact.Bytes())...)
}
