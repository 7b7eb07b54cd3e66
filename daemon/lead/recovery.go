package lead

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/backup"
	"github.com/tideweir/tideweir/daemon/store"
)

// plan is what the data needs before it can be used.
type plan struct {
	store.State
	installation string
	// isNew is an installation's first start.
	isNew bool
	// own is this daemon's copy, unless that is of other data or another daemon has led since.
	own *backup.Copy
	// lost lists the parts that are empty, or older than the backup.
	lost []string
	// file is a backup that an admin has asked for.
	file string
}

func (p plan) lastTerm() int64 {
	if p.own == nil {
		return 0
	}
	return p.own.LastTerm
}

func (c *Candidate) plan(state store.State, file string) (p plan, err error) {
	p = plan{State: state, installation: cmp.Or(installationOf(state), c.Installation), file: file}
	if p.installation == "" {
		p.installation, p.isNew = access.NewID("installation"), true
	}
	if p.own, err = c.Vault.Current(); err != nil {
		c.Log.Warn("the newest backup cannot be read", "error", err)
		p.own = nil
	}
	for _, part := range state.Parts {
		if p.own != nil && (p.own.Installation != p.installation || part.Position.Term > p.own.LastTerm) {
			p.own = nil
		}
	}
	for _, name := range store.Parts {
		part := state.Parts[name]
		if !p.isNew && (part.Installation == "" || (p.own != nil && part.Position.Before(p.own.Positions[name]))) {
			p.lost = append(p.lost, name)
		}
	}
	switch {
	case file != "":
		return p, nil
	case p.lost != nil && p.own == nil:
		return p, ErrDataLost
	case p.lost != nil:
		if p.own.Format != state.Format {
			p.lost = store.Parts // one format for all
		}
		return p, c.CheckFormat(p.own.Path, p.own.Format)
	}
	return p, c.CheckFormat("the data in Redis", state.Format)
}

// ready carries out a plan.
func (t *Term) ready(ctx context.Context, p plan) (err error) {
	t.installation, t.format, t.unreleased = p.installation, cmp.Or(p.Format, t.candidate.format()), p.Epoch == "" || p.lost != nil || p.file != ""
	switch {
	case p.file != "":
		err = t.restoreFile(ctx, p)
	case p.lost != nil:
		err = t.restoreOwn(ctx, p)
	case p.own != nil:
		err = t.catchUp(ctx, p)
	}
	if err != nil {
		return err
	}
	if p.own == nil || p.file != "" || t.format < t.candidate.format() {
		if err := t.candidate.Vault.Outdate(); err != nil {
			return err
		}
	}
	// A full disk must not keep the daemon from working. The backup job reports it.
	_, _ = t.candidate.Vault.Begin(t.header())
	if err := t.Store.Adopt(ctx, t.format); err != nil {
		return err
	}
	t.isNew = p.isNew
	return t.migrate(ctx)
}

func (t *Term) migrate(ctx context.Context) error {
	latest := t.candidate.format()
	if t.format == latest {
		return nil
	}
	path, err := t.keep(ctx, fmt.Sprint("before-format-", latest))
	if err != nil {
		return fmt.Errorf("backing up before the migration: %w", err)
	}
	t.candidate.Log.Info("migrating the data", "from", t.format, "to", latest, "backup", path)
	if err := t.Store.Migrate(ctx, t.format, t.candidate.Migrations); err != nil {
		return err
	}
	t.format = latest
	return nil
}

func (t *Term) restoreFile(ctx context.Context, p plan) error {
	header, err := backup.Check(p.file)
	if err == nil {
		err = t.candidate.CheckFormat("the backup", header.Format)
	}
	if err != nil {
		return err
	}
	t.Restored = "an admin has restored the backup of " + header.Time.UTC().Format(time.RFC3339)
	if p.Epoch != "" {
		path, err := t.keep(ctx, "before-restore")
		if err != nil {
			return fmt.Errorf("backing up before the restore: %w", err)
		}
		t.Restored += "; what it replaced is in " + path
	}
	t.format = header.Format
	return t.refill(ctx, store.Parts, p.file, nil)
}

func (t *Term) restoreOwn(ctx context.Context, p plan) error {
	if _, err := backup.Check(p.own.Path); err != nil {
		return fmt.Errorf("%w: %w", ErrDataLost, err)
	}
	t.format = p.own.Format
	t.Restored = fmt.Sprintf("Redis had lost its data, which has been restored from the backup of %s and the journal up to %s. "+
		"Calls that were settled just before the loss may be missing from the ledger",
		p.own.Time.UTC().Format(time.RFC3339), p.own.LastWrite.UTC().Format(time.RFC3339))
	if err := t.refill(ctx, p.lost, p.own.Path, p.own); err != nil {
		return err
	}
	restored := t.Restored
	defer func() { t.Restored = restored }()
	return t.catchUp(ctx, p)
}

func (t *Term) refill(ctx context.Context, parts []string, file string, journals *backup.Copy) error {
	replay := func(entry backup.Entry) error {
		if !slices.Contains(parts, entry.Part) {
			return nil
		}
		return t.Store.Replay(ctx, entry)
	}
	err := t.Store.Wipe(ctx, parts)
	if err == nil {
		_, err = backup.Read(file, replay)
	}
	if err == nil && journals != nil {
		err = journals.ReadJournals(replay)
	}
	if err != nil {
		return fmt.Errorf("restoring: %w", err)
	}
	return t.Store.ReleaseReservations(ctx, parts)
}

// catchUp makes again the changes that Redis has lost, as it may in a crash or a failover.
func (t *Term) catchUp(ctx context.Context, p plan) error {
	count, failed := 0, error(nil)
	err := p.own.ReadJournals(func(entry backup.Entry) error {
		if !slices.Contains(p.lost, entry.Part) && p.Parts[entry.Part].Position.Before(entry.Position) {
			count++
			failed = t.Store.Replay(ctx, entry)
		}
		return failed
	})
	if failed == nil && err != nil {
		t.candidate.Log.Warn("the journal cannot be read to its end", "error", err)
	}
	if count > 0 {
		// A new epoch, since the edges may have got further in the log of verdicts than Redis had.
		t.Restored, t.unreleased = fmt.Sprintf("Redis had lost its last %d changes, which have been made again from the journal", count), true
	}
	return failed
}
