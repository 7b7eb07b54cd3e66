package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/remote"
)

// session is one run of a command that talks to the daemon.
type session struct {
	*cobra.Command
	daemon remote.Daemon
}

// clientCommand makes a command that finds the daemon first and takes --json. The words of use after the
// first are its arguments.
func clientCommand(use, short string, run func(s session, args []string) error) *cobra.Command {
	words := strings.Fields(use)[1:]
	cmd := &cobra.Command{
		Use: use, Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > len(words) && cmd.HasSubCommands() {
				return cobra.NoArgs(cmd, args)
			}
			if len(args) > len(words) || len(args) < len(words)-strings.Count(use, "[") {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			daemon, err := findDaemon(cmd)
			if err != nil {
				return err
			}
			return run(session{cmd, daemon}, append(args, make([]string, max(len(words)-len(args), 0))...))
		},
	}
	if strings.HasSuffix(use, "...") {
		cmd.Args = cobra.MinimumNArgs(len(words))
	}
	cmd.Flags().Bool("json", false, "print JSON")
	cmd.Flags().String("url", "", "the daemon's address (default: TIDEWEIR_URL, or this machine's daemon)")
	return cmd
}

// group makes a command that lists when run by itself or with "list".
func group(name string, list func(use string) *cobra.Command, others ...*cobra.Command) *cobra.Command {
	cmd := list(name)
	cmd.AddCommand(append(others, list("list"))...)
	return cmd
}

func (s session) flag(name string) string { return s.Flags().Lookup(name).Value.String() }

func (s session) printf(format string, args ...any) { fmt.Fprintf(s.OutOrStdout(), format, args...) }

// notef writes for people what a script that reads the output should not see.
func (s session) notef(format string, args ...any) {
	fmt.Fprintf(s.ErrOrStderr(), format+"\n", args...)
}

func (s session) printJSON(content []byte) error {
	var indented bytes.Buffer
	if len(content) == 0 {
		content = []byte("{}")
	}
	err := json.Indent(&indented, bytes.TrimSpace(content), "", "  ")
	s.printf("%s\n", indented.Bytes())
	return err
}

// show makes a call and prints the reply: as it is under --json, and otherwise through describe.
func show[T any](s session, method, path string, body any, describe func(T)) error {
	content, err := s.daemon.Do(s.Context(), method, path, body)
	if err != nil {
		return err
	}
	if s.flag("json") == "true" {
		return s.printJSON(content)
	}
	var reply T
	if len(content) > 0 {
		if err := json.Unmarshal(content, &reply); err != nil {
			return err
		}
	}
	describe(reply)
	return nil
}

func (s session) remove(path, done string) error {
	return show(s, http.MethodDelete, path, nil, func(struct{}) { s.printf("%s\n", done) })
}

// lister returns the maker of a command that prints a page of a list.
func lister[T any](short, path, header string, row func(T) []any) func(use string) *cobra.Command {
	return func(use string) *cobra.Command {
		cmd := clientCommand(use, short, func(s session, _ []string) error {
			return show(s, http.MethodGet, path+"?offset="+s.flag("offset")+"&limit="+s.flag("limit"), nil, func(list api.List[T]) {
				table(s, header, list.Items, row)
				if len(list.Items) < list.Total {
					s.notef("%d of %d; use --offset and --limit for others", len(list.Items), list.Total)
				}
			})
		})
		cmd.Flags().Int("offset", 0, "entries to skip")
		cmd.Flags().Int("limit", 100, "entries to show, at most 1000")
		return cmd
	}
}

func table[T any](s session, header string, items []T, row func(T) []any) {
	w := tabwriter.NewWriter(s.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.ReplaceAll(header, " ", "\t"))
	for _, item := range items {
		var cells []string
		for _, value := range row(item) {
			cells = append(cells, text(value))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	w.Flush()
}

// text keeps what callers wrote from moving the cursor or starting a line of its own.
func text(value any) string {
	if at, ok := value.(time.Time); ok {
		if value = at.Local().Format("2006-01-02 15:04:05 MST"); at.IsZero() {
			value = ""
		}
	}
	plain := fmt.Sprint(value)
	if strings.ContainsFunc(plain, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(plain)
	}
	if plain == "" {
		return "-"
	}
	return plain
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// readInput reads a file, or standard input for "-", up to one byte more than a limit.
func readInput(cmd *cobra.Command, name string, limit int64) ([]byte, error) {
	input := cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	return io.ReadAll(io.LimitReader(input, limit+1))
}
