package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tideweir/tideweir/daemon/accesslog"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/promo"
	"github.com/tideweir/tideweir/daemon/replay"
)

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "replay --policy POLICY LOG...", Short: "Show whom a policy would have stopped in old logs, offline",
		Args: cobra.MinimumNArgs(1), RunE: func(cmd *cobra.Command, args []string) error { return runReplay(session{Command: cmd}, args) },
	}
	flags := cmd.Flags()
	flags.String("policy", "", "the policy to try")
	flags.String("against", "", "another policy, to print the difference between the two")
	flags.StringArray("history", nil, "an earlier log to learn from first; may be repeated")
	flags.String("promos", "", "a file of the promos that were running, as the promos command prints them with --json")
	flags.String("decisions", "", "a file to write each line's action to, as JSON lines")
	flags.Int("limit", 50, "rows to print")
	flags.Bool("json", false, "print JSON, with every row")
	addFormatFlag(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("policy"))
	return cmd
}

func runReplay(s session, logs []string) error {
	names := slices.DeleteFunc([]string{s.flag("policy"), s.flag("against")}, func(name string) bool { return name == "" })
	history, _ := s.Flags().GetStringArray("history")
	if slices.Contains(history, "-") && (len(names) > 1 || slices.Contains(logs, "-")) {
		return errors.New("--history - would read standard input twice here; give the history as a file")
	}
	setups := make([]replay.Setup, len(names))
	for i, name := range names {
		var err error
		if setups[i].Policy, err = readPolicy(s.Command, name); err != nil {
			return err
		}
		if setups[i].Promos, err = readPromos(s, setups[i].Policy); err != nil {
			return err
		}
	}
	var results []replay.Result
	actions := make(lineActions, len(logs))
	err := readLogs(s.Command, logs, true, func(entries iter.Seq2[int, *accesslog.Entry]) (err error) {
		prepare := func(setup *replay.Setup, start time.Time) (err error) {
			if len(history) > 0 {
				setup.Memory = replay.NewMemory(setup.Policy, start)
				setup.History, err = summariseLogs(s.Command, history, setup.Policy, start, setup.Memory)
			}
			return err
		}
		results, err = replay.Run(setups, prepare, replay.Pace(entries), actions.note)
		if step := (*replay.StepBack)(nil); errors.As(err, &step) {
			return fmt.Errorf("%s: %w", logs[step.To.File], err)
		}
		return err
	})
	if err == nil && s.flag("decisions") != "" {
		err = actions.write(s.flag("decisions"), logs)
	}
	if err != nil {
		return err
	}
	return printReplay(s, names, results, setups[0].Policy.Location())
}

func readPromos(s session, p *policy.Policy) ([]promo.Promo, error) {
	name := s.flag("promos")
	if name == "" {
		return nil, nil
	}
	content, err := readInput(s.Command, name, policy.MaxBytes)
	if err != nil {
		return nil, err
	}
	var list api.List[promo.Promo]
	decoder := json.NewDecoder(transform.NewReader(bytes.NewReader(content), unicode.BOMOverride(transform.Nop)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&list); err != nil || list.Items == nil {
		return nil, errors.Join(fmt.Errorf(`%s is not a list of promos such as {"items": [{"id": "sale", …}]}`, name), err)
	}
	for i, item := range list.Items {
		if item.ID == "" {
			return nil, fmt.Errorf("%s: promo %d has no id", name, i+1)
		}
		if err := item.Check(p, cmp.Or(item.Start, item.End, time.Now())); err != nil {
			return nil, fmt.Errorf("%s: promo %q: %w", name, item.ID, err)
		}
	}
	return list.Items, nil
}

// lineActions holds, for each log and line, the outcome plus one; 0 is a line with no request.
type lineActions [][]uint8

func (a lineActions) note(line replay.Line, outcome event.Outcome) {
	a[line.File] = append(a[line.File], make([]uint8, max(0, line.Number-len(a[line.File])))...)
	a[line.File][line.Number-1] = uint8(outcome) + 1
}

func (a lineActions) write(name string, logs []string) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for i, outcomes := range a {
		log := ""
		if quoted, _ := json.Marshal(logs[i]); len(logs) > 1 {
			log = `, "file": ` + string(quoted)
		}
		for line, outcome := range outcomes {
			if outcome > 0 {
				fmt.Fprintf(out, "{\"line\": %d, \"action\": %q%s}\n", line+1, event.Outcome(outcome-1).Action(), log)
			}
		}
	}
	return errors.Join(out.Flush(), file.Close())
}

func printReplay(s session, names []string, results []replay.Result, location *time.Location) error {
	var differences []replay.Difference
	if len(results) == 2 {
		differences = replay.Compare(results[0], results[1])
	}
	if s.flag("json") == "true" {
		return json.NewEncoder(s.OutOrStdout()).Encode(struct {
			Results     []replay.Result     `json:"results"`
			Differences []replay.Difference `json:"differences,omitzero"`
		}{results, differences})
	}
	for i, r := range results {
		s.printf("%s: %d requests; %d allowed, %d challenged, %d throttled, %d degraded, %d refused under a ban; clients stopped: %d\n",
			names[i], r.Requests, r.Actions["allow"]+r.Actions["observe"]+r.Actions["delay"], r.Actions["challenge"]+r.Actions["captcha"],
			r.Actions["throttle"], r.Actions["degrade"], r.Actions["ban"], r.Stopped())
	}
	limit, _ := s.Flags().GetInt("limit")
	rows := len(results[0].Decisions)
	switch limit = max(limit, 0); {
	case len(results) == 2 && len(differences) == 0:
		s.printf("The two refuse the same number of requests from every client.\n")
		return nil
	case len(results) == 2:
		s.printf("\n")
		rows = len(differences)
		table(s, "CLIENT REFUSED_BY_POLICY REFUSED_BY_AGAINST", differences[:min(rows, limit)], func(d replay.Difference) []any {
			return []any{d.Client, d.Refused[0], d.Refused[1]}
		})
	case rows > 0:
		s.printf("\n")
		table(s, "FROM TO CLIENT ACTION ROUTE REQUESTS REASON", results[0].Decisions[:min(rows, limit)], func(d decision.Decision) []any {
			return []any{d.First.In(location).Format(time.DateTime), d.Last.In(location).Format(time.TimeOnly), d.Subject, d.Action, d.Route, d.Requests, d.Reason}
		})
	}
	if rows > limit {
		s.notef("%d of %d rows; use --limit or --json for more", limit, rows)
	}
	return nil
}
