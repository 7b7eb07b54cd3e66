package api

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/store"
)

// Applied is the answer to a policy that was put in force.
type Applied struct {
	Version  int      `json:"version"`
	Warnings []string `json:"warnings,omitempty"`
}

type appliedReply struct {
	ETag string `header:"ETag"`
	Body Applied
}

type policyReply struct {
	ETag        string `header:"ETag"`
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// Precondition keeps two admins from overwriting each other's policy.
type Precondition struct {
	IfMatch string `header:"If-Match" doc:"The ETag of the version that this one is meant to replace"`
}

func (p Precondition) submission(ctx context.Context, source []byte) control.Submission {
	return control.Submission{
		// Huma reuses the body's buffer.
		Source: append([]byte{}, source...), By: caller(ctx), Accepts: func(current int) bool { return matches(p.IfMatch, current) },
	}
}

func etag(version int) string { return strconv.Quote(strconv.Itoa(version)) }

func applied(rules *control.Rules, err error) (*appliedReply, error) {
	if err != nil {
		return nil, err
	}
	return &appliedReply{etag(rules.Version), Applied{rules.Version, rules.Policy.Warnings()}}, nil
}

func (s *server) addPolicy() {
	add(s, endpoint{call: "GET /policy", summary: "Get the policy, as it was written or as JSON", roles: readers}, s.getPolicy)

	add(s, endpoint{call: "PUT /policy", summary: "Submit a policy in YAML or JSON", maxBody: policy.MaxBytes},
		func(ctx context.Context, in *struct {
			Precondition
			Note    string `query:"note" maxLength:"500"`
			RawBody []byte `contentType:"application/yaml"`
		},
		) (*appliedReply, error) {
			submission := in.submission(ctx, in.RawBody)
			submission.Note = in.Note
			return applied(s.control.ApplyPolicy(ctx, submission))
		})

	add(s, endpoint{call: "GET /policy/versions", summary: "List the policy's versions", roles: readers},
		func(ctx context.Context, in *Paging) (*reply[List[store.PolicyVersion]], error) {
			return listed(s.control.Store.PolicyVersions(ctx, in.page()))
		})

	type rollback struct {
		Version int `json:"version" minimum:"1"`
	}
	add(s, endpoint{call: "POST /policy/rollback", summary: "Submit an earlier version again"},
		func(ctx context.Context, in *struct {
			Precondition
			Body rollback
		},
		) (*appliedReply, error) {
			return applied(s.control.RollBack(ctx, in.submission(ctx, nil), in.Body.Version))
		})
}

func matches(ifMatch string, version int) bool {
	for tag := range strings.SplitSeq(ifMatch, ",") {
		// A proxy that compresses replies weakens their tags.
		if tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`); tag == "*" || tag == strconv.Itoa(version) {
			return true
		}
	}
	return ifMatch == ""
}

type policyQuery struct {
	Version     int    `query:"version" minimum:"0" doc:"By default the one in force"`
	Accept      string `header:"Accept"`
	ContentType string `header:"Content-Type"`
}

func (s *server) getPolicy(ctx context.Context, in *policyQuery) (*policyReply, error) {
	if in.Version == 0 {
		in.Version = s.control.Rules().Version
	}
	source, err := s.control.PolicySource(ctx, in.Version)
	if err != nil {
		return nil, err
	}
	if strings.Contains(in.Accept, "yaml") || !strings.Contains(in.Accept+in.ContentType, "json") {
		return &policyReply{etag(in.Version), "application/yaml", source}, nil
	}
	parsed, err := policy.Parse(source)
	if err != nil {
		return nil, err
	}
	asJSON, err := json.MarshalIndent(parsed, "", "  ")
	return &policyReply{etag(in.Version), "application/json", append(asJSON, '\n')}, err
}
