package policy

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tideweir/tideweir/daemon/calendar"
)

// AddDates returns a valid policy's source with more holidays and make-up workdays. Comments are kept.
func AddDates(source []byte, added calendar.Imported) ([]byte, error) {
	p, err := Parse(source)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(asYAML(source), &document); err != nil {
		return nil, err
	}
	root := document.Content[0]
	root.Style = 0
	setDates(root, "holidays", append(Expand(p.Holidays), added.Holidays...))
	setDates(root, "workdays", append(Expand(p.Workdays), added.MakeUpWorkdays...))

	var amended bytes.Buffer
	encoder := yaml.NewEncoder(&amended)
	encoder.SetIndent(2)
	err = encoder.Encode(&document)
	return amended.Bytes(), err
}

func setDates(root *yaml.Node, field string, dates []calendar.Date) {
	if len(dates) == 0 {
		return
	}
	slices.Sort(dates)
	var runs []Dates
	for _, date := range slices.Compact(dates) {
		if n := len(runs) - 1; n >= 0 && runs[n].Last == date-1 && date-runs[n].First <= maxRunDays {
			runs[n].Last = date
		} else {
			runs = append(runs, Dates{date, date})
		}
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, run := range runs {
		text, _ := run.MarshalText()
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)})
	}
	for i := 0; i < len(root.Content); i += 2 {
		if strings.EqualFold(root.Content[i].Value, field) {
			root.Content[i+1] = list
			return
		}
	}
	root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: field}, list)
}
