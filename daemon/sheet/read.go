// Package sheet reads and writes tables as people and spreadsheets keep them.
package sheet

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// titleRows is how far down a header is looked for.
const titleRows = 20

// ErrNoHeader means that no row near the top has the required columns.
var ErrNoHeader = errors.New("no row near the top is a header")

var lineEnd = regexp.MustCompile(`\r\n?`)

// Text returns a file's content as UTF-8, with Unix line ends.
func Text(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, fmt.Errorf("the file is not text: %w", err)
	}
	return lineEnd.ReplaceAll(text, []byte("\n")), nil
}

// noteHeadings are those of columns that are for people, and are passed over.
var noteHeadings = []string{"note", "notes", "remark", "remarks", "comment", "comments", "description", "备注"}

// Columns are the headings that a table may have, in lower case.
type Columns struct{ Required, Optional []string }

// Read visits each row of a table that has any value, with its cells by heading. Its errors name lines and
// headings, never a cell, which may be a secret.
func (c Columns) Read(text []byte, visit func(line int, cells map[string]string) error) error {
	for _, separator := range ",;\t|" {
		reader := csv.NewReader(bytes.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
		if header := c.findHeader(reader); header != nil {
			return c.readRows(reader, header, visit)
		}
	}
	return fmt.Errorf("%w with the columns %s", ErrNoHeader, strings.Join(c.Required, " and "))
}

func (c Columns) findHeader(reader *csv.Reader) []string {
	for range titleRows {
		row, _ := reader.Read()
		for i, cell := range row {
			row[i] = strings.ToLower(strings.TrimSpace(cell))
		}
		if !slices.ContainsFunc(c.Required, func(name string) bool { return !slices.Contains(row, name) }) {
			return row
		}
	}
	return nil
}

func (c Columns) readRows(reader *csv.Reader, header []string, visit func(int, map[string]string) error) error {
	known := slices.Concat(c.Required, c.Optional)
	for i, name := range header {
		// Skipping a misspelt "expires" would silently make every row last for ever.
		if name != "" && !slices.Contains(noteHeadings, name) && (!slices.Contains(known, name) || slices.Index(header, name) != i) {
			return fmt.Errorf("the column %q is unknown or repeated; name it one of %s, or notes to have it passed over", name, strings.Join(known, ", "))
		}
	}
	for cells := map[string]string{}; ; clear(cells) {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		line, _ := reader.FieldPos(0)
		for i, cell := range row {
			if cell = strings.TrimSpace(cell); cell == "" {
				continue
			}
			if i >= len(header) || header[i] == "" {
				return fmt.Errorf("line %d: column %d has a value but no heading", line, i+1)
			}
			if slices.Contains(known, header[i]) {
				cells[header[i]] = cell
			}
		}
		if len(cells) == 0 {
			continue
		}
		if err := visit(line, cells); err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
	}
}
