package backup

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var start = time.Date(2027, time.March, 1, 0, 30, 0, 0, time.UTC)

func take(t *testing.T, v *Vault, at time.Time, dump Dump) error {
	t.Helper()
	_, err := v.Take(func() Header { return Header{Time: at} }, dump)
	return err
}

func nothing(func(Entry) error) error { return nil }

func journalOf(t *testing.T, v *Vault) (parts string) {
	t.Helper()
	current, err := v.Current()
	require.NoError(t, err)
	require.NoError(t, current.ReadJournals(func(entry Entry) error {
		parts += entry.Part
		return nil
	}))
	return parts
}

func TestTheNewestThreeAndTheLastOfEachOfSevenDaysAreKept(t *testing.T) {
	v, err := Open(t.TempDir())
	require.NoError(t, err)
	kept, err := v.Keep("before-format-2", Header{}, nothing)
	require.NoError(t, err)
	for hour := 0; hour < 10*24; hour += 6 {
		require.NoError(t, take(t, v, start.Add(time.Duration(hour)*time.Hour), nothing))
	}
	var times []string
	for _, name := range v.names(backupEnding) {
		times = append(times, name[15:20])
	}
	assert.Equal(t, "04T18 05T18 06T18 07T18 08T18 09T18 10T06 10T12 10T18", strings.Join(times, " "))
	assert.Len(t, v.names(journalEnding), 1)
	assert.FileExists(t, kept)
}

func TestABackupThatFailsLeavesTheLastWithAllItsJournals(t *testing.T) {
	v, err := Open(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, take(t, v, start, nothing))
	v.Append(Entry{Part: "a"})
	require.ErrorIs(t, take(t, v, start.Add(-time.Hour), func(func(Entry) error) error { return os.ErrClosed }), os.ErrClosed)
	v.Append(Entry{Part: "b"})
	assert.Equal(t, "ab", journalOf(t, v))
}

func TestAJournalThatIsCutAnywhereGivesItsWholeEntries(t *testing.T) {
	v, err := Open(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, take(t, v, start, nothing))
	sizes := map[int64]int{}
	for i, part := range []string{"a", "b", "c"} {
		v.Append(Entry{Part: part, Commands: [][]string{{"hset", "key", part, "\xff\x00"}}})
		size, err := v.Sync()
		require.NoError(t, err)
		sizes[size] = i + 1
	}
	path := v.path(v.names(journalEnding)[0], journalEnding)
	for size, _ := v.Sync(); size >= 0; size-- {
		require.NoError(t, os.Truncate(path, size))
		parts := journalOf(t, v)
		assert.Equal(t, "abc"[:len(parts)], parts)
		assert.GreaterOrEqual(t, len(parts), sizes[size])
	}
}
