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

type verdictsQuery struct {
	Paging
	Query     string `query:"q" maxLength:"100" doc:"An address, a range, or the start of an IPv4 address: the entries that cover it or lie in it, widest first"`
	Automatic bool   `query:"automatic" doc:"Only the bans that the daemon issued; not with q"`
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
			s.verdicts(kind))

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
		s.verdicts(verdict.Crawler))

	add(s, endpoint{call: "GET /decisions", summary: "Explain what was decided about a client or a key", roles: readers},
		func(ctx context.Context, in *whyQuery) (*reply[control.Explanation], error) {
			return with(s.control.Why(ctx, in.Query))
		})
}

func (s *server) verdicts(kind verdict.Kind) func(context.Context, *verdictsQuery) (*reply[List[verdict.Verdict]], error) {
	return func(ctx context.Context, in *verdictsQuery) (*reply[List[verdict.Verdict]], error) {
		switch {
		case in.Automatic && (in.Query != "" || kind != verdict.Ban):
			return nil, fault.Invalid("automatic", "is for the whole ban list only")
		case in.Automatic:
			return listed(s.control.Store.AutomaticBans(ctx, in.page()))
		case in.Query == "":
			return listed(s.control.Store.Verdicts(ctx, kind, in.page()))
		}
		sought, err := verdict.ParseSearch(in.Query)
		if err != nil {
			return nil, fault.Invalid("q", "%v", err)
		}
		return listed(s.control.Store.OverlappingVerdicts(ctx, kind, sought, in.page()))
	}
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
