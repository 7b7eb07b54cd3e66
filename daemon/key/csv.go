package key

import (
	"fmt"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/sheet"
)

// MaxImport is the most keys that one file may list.
const MaxImport = 200_000

var columns = sheet.Columns{Required: []string{"name", "plan"}, Optional: []string{"secret", "group", "scope", "expires"}}

// ReadCSV reads keys from a table. Dates with no zone are in location. Its errors never hold a secret.
func ReadCSV(content []byte, location *time.Location) ([]Draft, error) {
	var drafts []Draft
	text, err := sheet.Text(content)
	if err == nil {
		err = columns.Read(text, func(line int, cells map[string]string) (err error) {
			if len(drafts) == MaxImport {
				return fmt.Errorf("the file lists more than %d keys", MaxImport)
			}
			draft := Draft{Key: Key{Name: cells["name"], Plan: cells["plan"], Group: cells["group"], Scope: cells["scope"]}, Secret: cells["secret"], Line: line}
			if cells["expires"] != "" {
				if draft.Expires, err = sheet.ParseTime(cells["expires"], location); err != nil {
					return fmt.Errorf("expires: %w", err)
				}
			}
			drafts = append(drafts, draft)
			return nil
		})
	}
	if err != nil {
		return nil, fault.Invalid("", "%v", err)
	}
	return drafts, nil
}
