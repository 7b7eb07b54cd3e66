package control

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tideweir/tideweir/daemon/fault"
	"github.com/tideweir/tideweir/daemon/verdict"
)

// importBatch is small enough for automatic bans to go out between batches.
const importBatch = 2000

// ListImport says what became of a file's entries.
type ListImport struct {
	Added   int `json:"added"`
	Covered int `json:"covered" doc:"Already on the list for at least as long"`
	Expired int `json:"expired"`
}

// ImportVerdicts adds the entries of a file to a list, or none if any is wrong. It never shortens an entry
// that an admin made. Length and reason are for the entries that have none.
func (c *Control) ImportVerdicts(ctx context.Context, by string, kind verdict.Kind, content []byte, length time.Duration, reason string) (result ListImport, err error) {
	entries, err := verdict.ReadList(kind, content, c.Rules().Policy.Location())
	if err != nil {
		return result, fault.Invalid("", "nothing was imported: %v", err)
	}
	for batch := range slices.Chunk(entries, importBatch) {
		now, wanted := c.Now(), map[string]verdict.Verdict{}
		for _, entry := range batch {
			v := entry.Verdict(kind, now, length, reason)
			v.By = by
			if earlier, twice := wanted[v.ID]; !v.LiveAt(now) {
				result.Expired++
			} else if !twice || !earlier.Outlasts(v) {
				wanted[v.ID] = v
			}
		}
		added, err := c.extendVerdicts(ctx, wanted, now)
		if result.Added += added; err != nil {
			return result, fmt.Errorf("after %d entries; importing again is safe: %w", result.Added, err)
		}
	}
	result.Covered = len(entries) - result.Added - result.Expired
	return result, c.audit(ctx, by, string(kind)+".import", fmt.Sprint(result.Added, " entries"), reason)
}

func (c *Control) extendVerdicts(ctx context.Context, wanted map[string]verdict.Verdict, now time.Time) (int, error) {
	c.verdictLock.Lock()
	defer c.verdictLock.Unlock()
	standing, err := c.Store.LiveVerdicts(ctx, now, slices.Collect(maps.Keys(wanted))...)
	if err != nil {
		return 0, err
	}
	for _, v := range standing {
		if !v.Automatic && v.Outlasts(wanted[v.ID]) {
			delete(wanted, v.ID)
		}
	}
	return len(wanted), c.Store.PutVerdicts(ctx, slices.Collect(maps.Values(wanted))...)
}
