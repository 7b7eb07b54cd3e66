package traffic

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
)

// WriteLog writes requests in the combined format, which has whole seconds only.
func WriteLog(w io.Writer, requests []Request) error {
	out := bufio.NewWriter(w)
	for _, r := range requests {
		fmt.Fprintf(out, `%s - - [%s] "%s %s HTTP/1.1" %d 5120 "%s" "%s"`+"\n", r.Client, r.Time.Format("02/Jan/2006:15:04:05 -0700"),
			cmp.Or(r.Method, "GET"), r.Path, r.Status, cmp.Or(r.Referer, "-"), cmp.Or(r.Agent, "-"))
	}
	return out.Flush()
}

// WriteLabels writes the label of each line of the log. They are kept apart, where a detector cannot read them.
func WriteLabels(w io.Writer, requests []Request) error {
	out := bufio.NewWriter(w)
	for _, r := range requests {
		fmt.Fprintln(out, r.Label)
	}
	return out.Flush()
}
