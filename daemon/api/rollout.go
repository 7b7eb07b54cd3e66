package api

import (
	"context"
	"net/http"
	"time"

	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/stats"
	"github.com/tideweir/tideweir/daemon/trial"
)

// ArmResult is what the clients of one arm of a trial have met.
type ArmResult struct {
	Arm            trial.Arm `json:"arm"`
	Share          float64   `json:"share" doc:"Of the clients; divide the counts by it to compare the arms"`
	Requests       int64     `json:"requests"`
	Refused        int64     `json:"refused"`
	WouldRefuse    int64     `json:"would_refuse" doc:"Let through by shadow mode"`
	Limited        int64     `json:"clients_limited"`
	FalsePositives int64     `json:"false_positives" doc:"Limited clients that gave up, solved a challenge, or were regulars and were not banned"`
	Missed         int64     `json:"missed" doc:"Requests admitted while the backend suffered under a surge"`
	Conversions    int64     `json:"conversions"`
}

// TrialResult is the running trial.
type TrialResult struct {
	trial.Trial
	Policy string      `json:"policy" doc:"The candidate, as it was written"`
	Arms   []ArmResult `json:"arms"`
}

type trialInput struct {
	Precondition
	Share   float64 `query:"share" minimum:"0.001" maximum:"0.999" default:"0.1" doc:"Of the clients that get the candidate"`
	RawBody []byte  `contentType:"application/yaml"`
}

type refusalsQuery struct {
	Paging
	Shadow bool   `query:"shadow" doc:"List what shadow mode let through, instead of what was refused"`
	Route  string `query:"route" maxLength:"100"`
	Since  string `query:"since" doc:"RFC 3339, widened to the hour; by default a day ago"`
}

func (s *server) trialResult(ctx context.Context) (*reply[TrialResult], error) {
	terms, source, counts, err := s.control.Trial(ctx)
	if err != nil {
		return nil, err
	}
	result := func(arm trial.Arm, share float64) ArmResult {
		c := counts[arm]
		return ArmResult{
			Arm: arm, Share: share, Requests: c[stats.Admitted] + c.Refused(), Refused: c.Refused(), WouldRefuse: c[stats.WouldRefuse],
			Limited: c[stats.Limited], FalsePositives: c[stats.FalsePositives], Missed: c[stats.Missed], Conversions: c[stats.Conversions],
		}
	}
	return with(TrialResult{*terms, string(source), []ArmResult{result(trial.Current, 1-terms.Share), result(trial.Candidate, terms.Share)}}, nil)
}

func (s *server) addRollout() {
	add(s, endpoint{call: "GET /refusals", summary: "List who was refused, or would have been, most requests first", roles: readers},
		func(ctx context.Context, in *refusalsQuery) (*reply[List[stats.RefusalCount]], error) {
			since, err := timeOr("since", in.Since, s.control.Now().Add(-24*time.Hour))
			if err != nil {
				return nil, err
			}
			refusals, err := s.control.Refusals(ctx, since, in.Route, in.Shadow)
			return paged(refusals, in.Paging, err)
		})

	add(s, endpoint{call: "PUT /trial", summary: "Try a candidate policy's flood limits on a share of the clients", maxBody: policy.MaxBytes},
		func(ctx context.Context, in *trialInput) (*reply[TrialResult], error) {
			if err := s.control.StartTrial(ctx, in.submission(ctx, in.RawBody), in.Share); err != nil {
				return nil, err
			}
			return s.trialResult(ctx)
		})

	add(s, endpoint{call: "GET /trial", summary: "Compare the arms of the running trial", roles: readers},
		func(ctx context.Context, _ *struct{}) (*reply[TrialResult], error) { return s.trialResult(ctx) })

	add(s, endpoint{call: "POST /trial/promote", summary: "Make the candidate the policy"},
		func(ctx context.Context, _ *struct{}) (*appliedReply, error) {
			return applied(s.control.PromoteTrial(ctx, caller(ctx)))
		})

	add(s, endpoint{call: "DELETE /trial", summary: "Drop the candidate", status: http.StatusNoContent},
		func(ctx context.Context, _ *struct{}) (*struct{}, error) {
			return nil, s.control.DropTrial(ctx, caller(ctx))
		})
}
