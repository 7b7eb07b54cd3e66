package sheet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/sheet"
)

func TestOnlyNamesThatASpreadsheetWouldChangeGetAnApostrophe(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"=A1", "+86 10", "-x", "@me", " =A1", "007", "1e5", "3/4", "$5", "TRUE", "March1", "2-Sep", "1 Jan 2027"} {
		assert.Equal(t, "'"+name, sheet.AsText(name))
	}
	for _, name := range []string{"", "gpt-4.1", "ann@example.com", "May", "marketing2", "张三", "o3"} {
		assert.Equal(t, name, sheet.AsText(name))
	}
	assert.Equal(t, "a;'=A1", sheet.AsText("a;=A1"))
}
