package daemons_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/backup"
	"github.com/tideweir/tideweir/daemon/store"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/test/rig"
)

var writeFixture = flag.Bool("write-fixture", false, "save a backup in the present format to testdata, if there is none")

// contents reads every key that starts in some way, in a form that can be compared.
func (s *shop) contents(starts ...string) map[string]any {
	ctx, found := s.t.Context(), map[string]any{}
	for _, start := range starts {
		keys := s.Redis.Keys(ctx, start+"*").Val()
		require.NotEmpty(s.t, keys, start)
		for _, key := range keys {
			found[key+" expires"] = s.Redis.TTL(ctx, key).Val() > 0
			switch s.Redis.Type(ctx, key).Val() {
			case "string":
				found[key] = s.Redis.Get(ctx, key).Val()
			case "hash":
				found[key] = s.Redis.HGetAll(ctx, key).Val()
			case "zset":
				found[key] = s.Redis.ZRangeWithScores(ctx, key, 0, -1).Val()
			case "set":
				found[key] = s.Redis.SMembersMap(ctx, key).Val()
			case "list":
				found[key] = s.Redis.LRange(ctx, key, 0, -1).Val()
			}
		}
	}
	return found
}

func TestABackupRestoresEverythingAndKeepsWhatItReplaces(t *testing.T) {
	t.Parallel()
	s, file := open(t), filepath.Join(t.TempDir(), "shop.backup")
	s.fill()
	var many strings.Builder
	for i := range 2500 { // more than one page of each hash
		fmt.Fprintf(&many, "10.0.%d.%d\n", i/250, i%250)
	}
	s.Do(http.MethodPost, "/ban-imports", rig.YAML(many.String()))
	s.AwaitRequests(3)
	s.RunJobs()
	kept := []string{
		"tw:{ctl}:verdicts", "tw:{ctl}:verdict-[seio]", "tw:{ctl}:policy", "tw:{ctl}:challenge", "tw:{ctl}:users", "tw:{seen}:stats", "tw:{why}:of:", "tw:{why}:subjects",
		"tw:{llm}:ledger", "tw:{llm}:r", "tw:{llm}:spenders", "tw:{llm}:count", "tw:{llm}:keys", "tw:{llm}:secrets", "tw:{llm}:quotas",
	}
	before := s.contents(kept...)
	s.run("backup", file)
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	s.Do(http.MethodDelete, "/keys/"+s.liveKey(), nil)
	s.Do(http.MethodPost, "/bans", rig.Object{"target": visitor})
	s.Do(http.MethodDelete, "/promos/sale", nil)
	s.Sync()
	assert.Contains(t, s.run("restore", file), "Restored the backup of 2027-03-10T18:0")
	assert.Equal(t, before, s.contents(kept...))
	s.assertFilled()

	replaced, _ := filepath.Glob(filepath.Join(s.backups(), "before-restore-*"))
	require.Len(t, replaced, 1)
	assert.Contains(t, s.run("alerts"), "data_restored")
	s.run("restore", replaced[0])
	s.awaitBan(visitor)
}

func TestTheDataOfEveryFormatOpensWhole(t *testing.T) {
	t.Parallel()
	for format := 1; format <= len(store.Migrations)+1; format++ {
		fixture, s := fmt.Sprintf("testdata/format-%d.backup", format), open(t)
		if _, err := os.Stat(fixture); *writeFixture && err != nil && format == len(store.Migrations)+1 {
			s.fill()
			s.AwaitRequests(3)
			s.RunJobs()
			s.run("backup", fixture)
		}
		header, err := backup.Check(fixture)
		require.NoError(t, err, "a new format needs a fixture: run this test with -write-fixture")
		require.Equal(t, format, header.Format)

		s.StopDaemon()
		assert.Contains(t, s.run("restore", fixture), "restored when one starts")
		require.NoError(t, s.StartDaemon())
		s.SetTime(header.Time.Add(time.Minute))
		s.assertFilled()
	}
}

func TestAFileThatIsNotAWholeBackupChangesNothing(t *testing.T) {
	t.Parallel()
	s := &shop{Stack: rig.Start(t, shopPolicy), t: t}
	whole, epoch := s.Do(http.MethodPost, "/backups", nil), s.epoch()
	flipped := slices.Clone(whole)
	flipped[len(whole)-6]++
	vault, err := backup.Open(t.TempDir())
	require.NoError(t, err)
	path, err := vault.Keep("newer", backup.Header{Format: 99}, func(func(backup.Entry) error) error { return nil })
	require.NoError(t, err)
	newer, err := os.ReadFile(path)
	require.NoError(t, err)
	for content, want := range map[string]string{
		"": "not a Tideweir backup", shopPolicy: "not a Tideweir backup", string(whole[:len(whole)-20]): "cut short or damaged",
		string(flipped): "cut short or damaged", string(newer): "has format 99",
	} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		output, err := command(t, s.Settings().DataDir, "restore", path)
		require.Error(t, err)
		assert.Contains(t, output, want)
	}
	assert.Equal(t, epoch, s.epoch())
}

func TestABackupThatIsMadeWhileBansChangeHasEachWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	s, file := &shop{Stack: rig.Start(t, "{}"), t: t}, filepath.Join(t.TempDir(), "busy.backup")
	var many strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&many, "10.0.%d.%d\n", i/250, i%250)
	}
	s.Do(http.MethodPost, "/ban-imports", rig.YAML(many.String()))
	ctx, stop := context.WithCancel(t.Context())
	var banning sync.WaitGroup
	banning.Go(func() {
		for i := 0; ctx.Err() == nil && i < 60_000; i++ {
			_, err := s.API.Do(t.Context(), http.MethodPost, "/bans", rig.Object{"target": fmt.Sprintf("10.1.%d.%d", i/250, i%250)})
			assert.NoError(t, err)
		}
	})
	content := s.Do(http.MethodPost, "/backups", nil)
	stop()
	banning.Wait()
	require.NoError(t, os.WriteFile(file, content, 0o600))
	s.run("restore", file)
	total := int64(rig.Call[api.List[verdict.Verdict]](s.Stack, http.MethodGet, "/bans", nil).Total)
	assert.Greater(t, total, int64(5000))
	assert.Equal(t, []int64{total, total, total}, []int64{
		s.Redis.HLen(t.Context(), "tw:{ctl}:verdicts").Val(), s.Redis.HLen(t.Context(), "tw:{ctl}:verdict-set").Val(), s.Redis.ZCard(t.Context(), "tw:{ctl}:verdict-order").Val(),
	})
}

func TestBackupsAreMadeHourlyAndAFailureRaisesAnAlert(t *testing.T) {
	t.Parallel()
	s := &shop{Stack: rig.Start(t, "{}"), t: t}
	made := func() int {
		files, _ := filepath.Glob(filepath.Join(s.backups(), "*.backup"))
		return len(files)
	}
	s.Advance(50 * time.Minute)
	assert.Equal(t, 1, made())
	s.Advance(20 * time.Minute)
	assert.Equal(t, 2, made())

	require.NoError(t, os.RemoveAll(s.backups()))
	s.Advance(2 * time.Hour)
	assert.Contains(t, string(s.Do(http.MethodGet, "/alerts?open=true", nil)), "backup_failed")
	s.Do(http.MethodPost, "/bans", rig.Object{"target": banned})
	require.NoError(t, os.Mkdir(s.backups(), 0o700))
	s.Advance(2 * time.Minute)
	assert.Equal(t, 1, made())
	assert.NotContains(t, string(s.Do(http.MethodGet, "/alerts?open=true", nil)), "backup_failed")
}

func TestAMigrationIsBackedUpFirstIsRepeatedIfItFailsAndKeepsOlderDaemonsOut(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.fill()
	s.StopDaemon()
	runs, next := 0, len(store.Migrations)+2
	var saved []string
	s.Settings().Migrations = []store.Migration{func(ctx context.Context, data *store.Store) error {
		saved, _ = filepath.Glob(filepath.Join(s.backups(), fmt.Sprint("before-format-", next, "-*")))
		if runs++; runs == 1 {
			return errors.New("the power failed")
		}
		return data.DeletePromo(ctx, "sale")
	}}
	require.ErrorContains(t, s.StartDaemon(), "the power failed")
	require.Len(t, saved, 1)
	require.NoError(t, s.StartDaemon())
	assert.Equal(t, http.StatusNotFound, s.Refused(http.MethodGet, "/promos/sale", nil).Status)
	s.StopDaemon()
	require.NoError(t, s.StartDaemon())
	assert.Equal(t, 2, runs)

	s.StopDaemon()
	s.Settings().Migrations = nil
	require.ErrorContains(t, s.StartDaemon(), fmt.Sprint("the data in Redis has format ", next))
	s.run("restore", saved[0])
	require.NoError(t, s.StartDaemon())
	s.assertFilled()
}

func TestEveryKeyExpiresOrHasItsRetentionInTheDocs(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.fill()
	s.node.Statuses(visitor, "/tight", 3)
	s.Do(http.MethodPut, "/posture", rig.Object{"level": "defence", "duration": "1m"})
	s.Do(http.MethodPost, "/session", rig.Object{"name": "ops", "password": password})
	s.AwaitRequests(6)
	s.RunJobs()
	page, err := os.ReadFile("../../docs/backups.md")
	require.NoError(t, err)
	_, table, _ := strings.Cut(string(page), "## Retention")
	stated := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(table, -1)
	keys := s.Redis.Keys(t.Context(), "*").Val()
	assert.Greater(t, len(keys), 40)
	for _, key := range keys {
		name := regexp.MustCompile(`^tw:(\{\w+\}:)?`).ReplaceAllString(key, "")
		assert.True(t, s.Redis.TTL(t.Context(), key).Val() != -1 || slices.ContainsFunc(stated, func(row []string) bool {
			matches, _ := filepath.Match(row[1], name)
			return matches
		}), "%s never expires, and docs/backups.md does not say how long it is kept", key)
	}
}
