package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/decision"
)

const (
	decisionSubjectsKey = why + "subjects"
	decisionsPrefix     = why + "of:"
	// A botnet can make up subjects without end, so beyond these the oldest go.
	maxDecisionSubjects    = 200_000
	maxDecisionsPerSubject = 500
)

var writeDecisions = redis.NewScript(link("decisions"))

// PutDecisions stores decisions. One that has grown replaces its earlier state.
func (s *Store) PutDecisions(ctx context.Context, decisions ...decision.Decision) error {
	for batch := range slices.Chunk(decisions, 200) {
		args := []any{decisionsPrefix, int(decision.Retention.Seconds()), maxDecisionSubjects, maxDecisionsPerSubject}
		for _, d := range batch {
			id := fmt.Sprintf("%013d %s %s %t %.40s%s", d.First.UnixMilli(), d.Action, d.Route, d.Shadow, d.Reason, d.Device)
			args = append(args, d.Subject, id, d.Last.UnixMilli(), encode(d))
		}
		if err := s.run(ctx, writeDecisions, []string{decisionSubjectsKey}, args...); err != nil {
			return err
		}
	}
	return nil
}

// Decisions returns what was decided about any of the subjects within the retention, newest first.
func (s *Store) Decisions(ctx context.Context, now time.Time, subjects ...string) ([]decision.Decision, error) {
	pipe := s.redis.Pipeline()
	replies := make([]*redis.StringSliceCmd, len(subjects))
	for i, subject := range subjects {
		replies[i] = pipe.HVals(ctx, decisionsPrefix+subject)
	}
	_, err := pipe.Exec(ctx)
	var texts []string
	for _, reply := range replies {
		texts = append(texts, reply.Val()...)
	}
	decisions, err := decodeAll[decision.Decision](texts, err)
	decisions = slices.DeleteFunc(decisions, func(d decision.Decision) bool { return now.Sub(d.Last) > decision.Retention })
	slices.SortFunc(decisions, func(a, b decision.Decision) int { return b.First.Compare(a.First) })
	return decisions, err
}
