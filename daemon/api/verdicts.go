package api

import (
	"bytes"
	"context"
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/verdict"
)

// NewVerdict asks for a ban or an allow entry.
type NewVerdict struct {
	Target   string `json:"target" maxLength:"100" doc:"An address or a CIDR range"`
	Duration string `json:"duration,omitempty" maxLength:"40" doc:"Such as 10m or 7d; leave out for no expiry"`
	Reason   string `json:"reason,omitempty" maxLength:"500"`
}

type listInput struct {
	Duration string `query:"duration" maxLength:"40" doc:"For the entries with no expiry of their own; by default they never expire"`
	Reason   string `query:"reason" maxLength:"500" doc:"For the entries with none of their own"`
	RawBody  []byte `contentType:"text/plain"`
}

type whyQuery struct {
	Query string `query:"q" required:"true" maxLength:"300" doc:"A reference, an address, or a key's id, name, or sha256: and the hash of its secret"`
}

// optionalDuration reads a duration, which is 0 when left out.
func optionalDuration(field, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	length, err := policy.ParseDuration(text)
	if err != nil {
		return 0, fault.Invalid(field, "%v", err)
	}
	return length, nil
}

func (s *server) addVerdicts() {
	for _, kind := range []verdict.Kind{verdict.Ban, verdict.Allow} {
		path, list := "/"+string(kind)+"s", "the "+string(kind)+" list"

		add(s, endpoint{call: "GET " + path, summary: "Page through " + list + ", newest first", roles: readers},
			func(ctx context.Context, in *Paging) (*reply[List[verdict.Verdict]], error) {
				return listed(s.control.Store.Verdicts(ctx, kind, in.page()))
			})

		add(s, endpoint{call: "POST " + path, summary: "Put an address or range on " + list, status: http.StatusCreated},
			func(ctx context.Context, in *reply[NewVerdict]) (*reply[verdict.Verdict], error) {
				length, err := optionalDuration("duration", in.Body.Duration)
				if err != nil {
					return nil, err
				}
				return with(s.control.AddVerdict(ctx, caller(ctx), kind, in.Body.Target, length, in.Body.Reason))
			})

		add(s, endpoint{call: "DELETE " + path + "/{id}", summary: "Take an entry off " + list, status: http.StatusNoContent},
			func(ctx context.Context, in *ByID) (*struct{}, error) {
				return nil, s.control.RemoveVerdict(ctx, caller(ctx), kind, in.ID)
			})

		add(s, endpoint{call: "POST /" + string(kind) + "-imports", summary: "Add a text or CSV file to " + list, maxBody: MaxImportBytes},
			func(ctx context.Context, in *listInput) (*reply[control.ListImport], error) {
				length, err := optionalDuration("duration", in.Duration)
				if err != nil {
					return nil, err
				}
				return with(s.control.ImportVerdicts(ctx, caller(ctx), kind, in.RawBody, length, in.Reason))
			})
		s.addExport(kind, "txt", "text/plain", verdict.WriteText)
		s.addExport(kind, "csv", "text/csv", verdict.WriteCSV)
	}

	add(s, endpoint{call: "GET /crawlers", summary: "Page through the addresses verified as crawlers, newest first", roles: readers},
		func(ctx context.Context, in *Paging) (*reply[List[verdict.Verdict]], error) {
			return listed(s.control.Store.Verdicts(ctx, verdict.Crawler, in.page()))
		})

	add(s, endpoint{call: "GET /decisions", summary: "Explain what was decided about a client or a key", roles: readers},
		func(ctx context.Context, in *whyQuery) (*reply[control.Explanation], error) {
			return with(s.control.Why(ctx, in.Query))
		})
}

func (s *server) addExport(kind verdict.Kind, ending, contentType string, write func(io.Writer, iter.Seq[verdict.Verdict]) error) {
	name := string(kind) + "s." + ending
	add(s, endpoint{call: "GET /" + name, summary: "Export the whole " + string(kind) + " list", roles: readers},
		func(ctx context.Context, _ *struct{}) (*file, error) {
			var body bytes.Buffer
			err := s.control.Store.AllVerdicts(ctx, kind, s.control.Now(), func(all iter.Seq[verdict.Verdict]) error { return write(&body, all) })
			return &file{contentType + "; charset=utf-8", `attachment; filename="` + name + `"`, body.Bytes()}, err
		})
}
