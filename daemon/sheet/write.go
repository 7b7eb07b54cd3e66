package sheet

import (
	"encoding/csv"
	"io"
	"iter"
	"regexp"
	"strings"
)

// Write writes records as CSV.
func Write(w io.Writer, records iter.Seq[[]string]) error {
	// Without the byte order mark, Excel reads names that are not ASCII in the system's code page.
	if _, err := io.WriteString(w, "\uFEFF"); err != nil {
		return err
	}
	out := csv.NewWriter(w)
	for record := range records {
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

const months = `jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?`

var (
	// A spreadsheet set to split on semicolons or tabs starts a new cell after each, quoted or not.
	formulaStart  = regexp.MustCompile(`(^|[;\t\r\n])([\s"]*[=+@-])`)
	markedFormula = regexp.MustCompile(`([;\t\r\n])'([\s"]*[=+@-])`)
	notText       = regexp.MustCompile(`(?i)^([\d\s.,:/%e+$€£¥()-]*\d[\d\s.,:/%e+$€£¥()-]*|true|false|` +
		`(\d+[ -]?)?(` + months + `)[ -]?\d+|\d+[ -]?(` + months + `))$`)
)

// AsText puts an apostrophe before a name that a spreadsheet would take for a formula, a number, a date or a truth value.
func AsText(name string) string {
	if notText.MatchString(name) {
		return "'" + name
	}
	return formulaStart.ReplaceAllString(name, "$1'$2")
}

// FromText takes off the apostrophes that AsText put in a cell.
func FromText(cell string) string {
	if !strings.Contains(cell, "'") {
		return cell
	}
	if name := strings.TrimPrefix(markedFormula.ReplaceAllString(cell, "$1$2"), "'"); AsText(name) == cell {
		return name
	}
	return cell
}
