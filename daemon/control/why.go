package control

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/risk"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/verdict"
)

const maxDevicesShown = 50

// Explanation is how a client or a key stands, and what was decided about it.
type Explanation struct {
	Subject   string              `json:"subject"`
	Status    string              `json:"status"`
	Refused   time.Time           `json:"refused_at,omitzero" doc:"The time in the reference that was looked up"`
	Verdicts  []verdict.Verdict   `json:"verdicts" doc:"The bans, allow entries and verifications that apply now"`
	Standing  []risk.Report       `json:"standing" doc:"Its score and profile, and those of its devices that are on the ladder; empty unless it has just been seen"`
	Decisions []decision.Decision `json:"decisions" doc:"The last 30 days, newest first"`
}

// Why explains a reference, an address or range, or a key given by id, name or "sha256:" and its secret's hash.
func (c *Control) Why(ctx context.Context, query string) (Explanation, error) {
	if err := c.FlushDecisions(ctx); err != nil {
		return Explanation{}, err
	}
	query = strings.TrimSpace(query)
	if id, at, ok := decision.ParseReference(query); ok {
		explanation, err := c.whyRange(ctx, id.Prefix())
		explanation.Refused = at
		return explanation, err
	}
	if target, err := client.ParseRange(query); err == nil {
		return c.whyRange(ctx, target)
	}
	k, err := c.FindKey(ctx, query)
	if err != nil {
		return Explanation{}, err
	}
	decisions, err := c.Store.Decisions(ctx, c.Now(), k.ID)
	return Explanation{Subject: k.ID, Status: c.keyStatus(k), Verdicts: []verdict.Verdict{}, Standing: []risk.Report{}, Decisions: decisions}, err
}

func (c *Control) whyRange(ctx context.Context, target netip.Prefix) (e Explanation, err error) {
	e.Subject = client.FormatRange(target)
	ids, id := verdict.CoveringIDs(target), client.Of(target.Addr())
	e.Standing = []risk.Report{}
	if target.Bits() >= id.Prefix().Bits() {
		reports, _ := c.Clients(risk.Query{Client: id, Limit: maxDevicesShown})
		e.Standing = append(e.Standing, reports...)
	}
	for _, r := range e.Standing {
		if r.Device != "" {
			ids = append(ids, verdict.New(verdict.Ban, id.Prefix(), c.Now(), 0).OnDevice(r.Device).ID)
		}
	}
	if e.Verdicts, err = c.Store.LiveVerdicts(ctx, c.Now(), ids...); err != nil {
		return e, err
	}
	e.Status = c.rangeStatus(target, e.Verdicts, e.Standing)
	var subjects []string
	for _, wider := range verdict.Covering(target) {
		subjects = append(subjects, client.FormatRange(wider))
	}
	e.Decisions, err = c.Store.Decisions(ctx, c.Now(), subjects...)
	return e, err
}

var verdictStates = map[verdict.Kind]string{verdict.Allow: "allowed", verdict.Ban: "banned", verdict.Crawler: "verified as a crawler"}

func (c *Control) rangeStatus(target netip.Prefix, verdicts []verdict.Verdict, standing []risk.Report) string {
	p := c.Rules().Policy
	for _, allowed := range p.Allow {
		if allowed.Bits() <= target.Bits() && allowed.Contains(target.Addr()) {
			return fmt.Sprintf("allowed: the policy's allow list has %s", allowed)
		}
	}
	for _, kind := range []verdict.Kind{verdict.Allow, verdict.Ban, verdict.Crawler} {
		if i := slices.IndexFunc(verdicts, func(v verdict.Verdict) bool { return v.Kind == kind }); i >= 0 {
			v, state := verdicts[i], verdictStates[kind]
			if v.Device != "" {
				state = "its device " + v.Device + " is " + state
			}
			if !v.Expires.IsZero() {
				state += " until " + v.Expires.In(p.Location()).Format(time.RFC3339)
			}
			return strings.TrimSuffix(fmt.Sprintf("%s by %s (%s): %s", state, v.By, v.Target, v.Reason), ": ")
		}
	}
	for _, proxy := range p.Proxies {
		if proxy.Contains(target.Addr()) {
			return fmt.Sprintf("a proxy (%s): not limited as a client", proxy)
		}
	}
	for _, published := range p.Crawlers.Ranges {
		if published.Contains(target.Addr()) {
			return fmt.Sprintf("a crawler: the policy lists %s", published)
		}
	}
	if i := slices.IndexFunc(standing, func(r risk.Report) bool { return r.Rung != "allow" && !r.Shadow }); i >= 0 {
		who := strings.TrimSuffix("its device "+standing[i].Device, "its device ")
		return strings.TrimSuffix(fmt.Sprintf("not banned, but %s is on the rung %s: %s", cmp.Or(who, "it"), standing[i].Rung, standing[i].Reason), ": ")
	}
	return "not banned: each route's limit applies"
}

func (c *Control) keyStatus(k key.Key) string {
	now := c.Now()
	switch status := fmt.Sprintf("key %q on plan %s", k.Name, k.Plan); {
	case !k.Revoked.IsZero():
		return status + ", revoked " + k.Revoked.Format(time.RFC3339)
	case !k.ActiveAt(now):
		return status + ", expired " + k.Expires.Format(time.RFC3339)
	case k.Anomaly.Is(key.Pending, now) && k.Anomaly.Reduced > 0:
		return fmt.Sprintf("%s, reduced to %d tokens an hour until %s", status, k.Anomaly.Reduced, k.Anomaly.Until.Format(time.RFC3339))
	default:
		return status + ", active"
	}
}

// FindKey returns the key with an id, a name, or "sha256:" and the hash of its secret.
func (c *Control) FindKey(ctx context.Context, query string) (key.Key, error) {
	id := query
	if hash, ok := strings.CutPrefix(query, "sha256:"); ok {
		owners, err := c.Store.SecretOwners(ctx, hash)
		if err != nil {
			return key.Key{}, err
		}
		id = owners[0]
	}
	records, err := c.Store.Keys(ctx, id)
	if err != nil {
		return key.Key{}, err
	}
	if len(records) > 0 {
		return records[0].Key, nil
	}
	// The terminator makes the search for a prefix one for the whole name.
	named, total, err := c.Store.KeysByName(ctx, query+"\x00", store.Page{Limit: 1})
	switch {
	case err != nil:
		return key.Key{}, err
	case total > 1:
		return key.Key{}, fault.Conflict("%d keys have that name; give the id", total)
	case total == 0:
		return key.Key{}, fault.Missing("that is not a reference, an address, or the id, name or secret of a key")
	}
	return named[0], nil
}
