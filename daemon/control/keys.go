package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/store"
)

const maxSecrets = 1000

// Issued is a key with the secret that it has just been given.
type Issued struct {
	key.Key
	Secret string `json:"secret,omitempty" doc:"Shown this once; only its hash is stored"`
}

// IssueKeys makes every key, or none if any has a problem.
func (c *Control) IssueKeys(ctx context.Context, by string, drafts ...key.Draft) ([]Issued, error) {
	c.quotaLock.Lock()
	defer c.quotaLock.Unlock()
	if err := c.Store.UndoImport(ctx); err != nil {
		return nil, err
	}
	p, now := c.Rules().Policy, c.Now().UTC()
	records, issued := make([]key.Record, len(drafts)), make([]Issued, len(drafts))
	hashes, faults := make([]string, len(drafts)), make([]error, len(drafts))
	for i, draft := range drafts {
		draft.ID, draft.Created = access.NewID("key"), now
		records[i].Key = draft.Key
		secret, err := records[i].AddSecret(draft.Secret)
		if err == nil {
			err = cmp.Or(draft.Check(p), draft.CheckName(p))
		}
		issued[i], hashes[i], faults[i] = Issued{draft.Key, secret}, access.Hash(secret), err
	}
	owners, err := c.Store.SecretOwners(ctx, hashes...)
	if err != nil {
		return nil, err
	}
	seen := make(map[string]int, len(drafts))
	for i, hash := range hashes {
		if line, twice := seen[hash]; twice && faults[i] == nil {
			faults[i] = fault.Conflict("this secret is also on line %d", line)
		} else if owners[i] != "" {
			faults[i] = fault.Conflict("this secret already belongs to %s", owners[i])
		}
		seen[hash] = drafts[i].Line
	}
	if err := draftFaults(drafts, faults); err != nil {
		return nil, err
	}
	if err := c.Store.AddKeys(ctx, p, now, records); err != nil {
		// If this fails too, the quota job tries again.
		return nil, errors.Join(err, c.Store.UndoImport(context.WithoutCancel(ctx)))
	}
	if len(records) == 1 {
		return issued, c.audit(ctx, by, "key.create", records[0].ID, records[0].Name+", plan "+records[0].Plan)
	}
	return issued, c.audit(ctx, by, "key.import", fmt.Sprint(len(records), " keys"), "")
}

func draftFaults(drafts []key.Draft, faults []error) error {
	if len(drafts) == 0 {
		return fault.Invalid("", "no key is listed")
	}
	if drafts[0].Line == 0 {
		return errors.Join(faults...)
	}
	var lines []string
	for i, err := range faults {
		if err != nil && len(lines) < 50 {
			lines = append(lines, fmt.Sprintf("line %d: %v", drafts[i].Line, err))
		}
	}
	if lines == nil {
		return nil
	}
	return fault.Invalid("", "no key was imported:\n%s", strings.Join(lines, "\n"))
}

// Key returns the key with an id.
func (c *Control) Key(ctx context.Context, id string) (key.Record, error) {
	records, err := c.Store.Keys(ctx, id)
	if err != nil {
		return key.Record{}, err
	}
	if len(records) == 0 {
		return key.Record{}, fault.Missing("there is no such key")
	}
	return records[0], nil
}

// SearchKeys lists the keys with some text in their name, or the one that "sha256:" and its secret's hash names.
func (c *Control) SearchKeys(ctx context.Context, query string, page store.Page) ([]key.Key, int, error) {
	query = strings.TrimSpace(query)
	if hash, ok := strings.CutPrefix(query, "sha256:"); ok {
		owners, err := c.Store.SecretOwners(ctx, hash)
		if err != nil || owners[0] == "" {
			return nil, 0, err
		}
		query = owners[0]
	}
	return c.Store.SearchKeys(ctx, query, page)
}

// errUnchanged lets a change end early without failing, so that a repeated request is harmless.
var errUnchanged = errors.New("nothing to change")

// changeKey edits a key and writes its quota. The change returns what to say in the audit trail.
func (c *Control) changeKey(ctx context.Context, by, action, id string, change func(*key.Record) (string, error)) (key.Key, error) {
	c.quotaLock.Lock()
	defer c.quotaLock.Unlock()
	record, err := c.Key(ctx, id)
	if err != nil {
		return key.Key{}, err
	}
	was := record.Key
	detail, err := change(&record)
	switch {
	case errors.Is(err, errUnchanged):
		return was, nil
	case err != nil:
		return was, err
	case !was.Revoked.IsZero():
		return was, fault.Conflict("the key is revoked")
	}
	if err := c.Store.PutKey(ctx, c.Rules().Policy, c.Now(), &was, record); err != nil {
		return was, err
	}
	return record.Key, errors.Join(
		c.Store.PutDecisions(ctx, decision.Once(id, action, strings.TrimSuffix("by "+by+": "+detail, ": "), c.Now())),
		c.audit(ctx, by, "key."+action, id, detail),
	)
}

// EditKey changes a key's name, plan, group, scope, expiry or overrides.
func (c *Control) EditKey(ctx context.Context, by, id string, edit func(*key.Key) (string, error)) (key.Key, error) {
	return c.changeKey(ctx, by, "edit", id, func(r *key.Record) (string, error) {
		p, name := c.Rules().Policy, r.Name
		detail, err := edit(&r.Key)
		if err == nil && r.Name != name {
			err = r.CheckName(p)
		}
		return detail, cmp.Or(err, r.Check(p))
	})
}

// RevokeKey stops a key for good. Its calls that are running finish and are charged.
func (c *Control) RevokeKey(ctx context.Context, by, id string) error {
	_, err := c.changeKey(ctx, by, "revoke", id, func(r *key.Record) (string, error) {
		if !r.Revoked.IsZero() {
			return "", errUnchanged
		}
		r.Revoked = c.Now().UTC()
		return "", nil
	})
	return err
}

// RotateKey gives a key a new secret. Its earlier ones go on working for the overlap.
func (c *Control) RotateKey(ctx context.Context, by, id, secret string, overlap time.Duration) (Issued, error) {
	k, err := c.changeKey(ctx, by, "rotate", id, func(r *key.Record) (_ string, err error) {
		if len(r.Secrets) >= maxSecrets {
			return "", fault.Conflict("the key has had %d secrets; issue a new key", maxSecrets)
		}
		ends := c.Now().UTC().Add(overlap)
		r.Retire(ends)
		if secret, err = r.AddSecret(secret); err != nil {
			return "", err
		}
		owners, err := c.Store.SecretOwners(ctx, access.Hash(secret))
		if err == nil && owners[0] != "" {
			err = fault.Conflict("this secret already belongs to %s", owners[0])
		}
		return "earlier secrets work until " + ends.Format(time.RFC3339), err
	})
	return Issued{k, secret}, err
}
