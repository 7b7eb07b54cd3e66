package accesslog

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"iter"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	commonLine   = `192.0.2.7 - jo ann [13/Jan/2026:14:00:05 +0800] "GET /a%20b//c?q=1 HTTP/1.1" 200 512`
	combinedLine = commonLine + ` "https://example.com/" "Fox \x22v2\x22"`
	nginxJSON    = `{"time_local":"13/Jan/2026:14:00:05 +0800","remote_addr":"192.0.2.7","request":"GET /a%20b//c?q=1 HTTP/1.1","status":"200","http_referer":"https://example.com/","http_user_agent":"Fox \"v2\""}`
	caddyJSON    = `{"ts":1768284005.25,"request":{"remote_ip":"192.0.2.7:5000","method":"GET","host":"Shop.example:443","uri":"/a%20b//c?q=1","headers":{"User-Agent":["Fox \"v2\""],"Referer":["https://example.com/"]}},"duration":0.125,"status":200}`
)

func read(t testing.TB, source io.Reader, format string) ([]Entry, *Reader) {
	reader, err := NewReader(source, format)
	require.NoError(t, err)
	var entries []Entry
	for entry := range reader.Entries() {
		entries = append(entries, *entry)
	}
	return entries, reader
}

func TestEveryFormatGivesTheSameEntry(t *testing.T) {
	combined := Entry{
		Line: 1, Time: time.Date(2026, 1, 13, 6, 0, 5, 0, time.UTC), WholeSeconds: true, Addr: netip.MustParseAddr("192.0.2.7"),
		Method: "GET", Path: "/a b/c", Query: "q=1", Status: 200, UserAgent: `Fox "v2"`, Referer: "https://example.com/",
	}
	plain, hosted := combined, combined
	plain.UserAgent, plain.Referer, hosted.Host = "", "", "shop.example"
	timed := hosted
	timed.Time, timed.WholeSeconds, timed.Duration, timed.HasDuration = timed.Time.Add(time.Second/4), false, time.Second/8, true

	for _, c := range []struct {
		format, line string
		want         Entry
	}{
		{"", combinedLine, combined},
		{"combined", "\ufeff" + combinedLine + ` "198.51.100.1"` + "\r\n", combined},
		{"", "::ffff:" + commonLine + ` "https://example.com/" "Fox \"v2\""`, combined},
		{"", commonLine, plain},
		{"", "shop.example:80 " + combinedLine, hosted},
		{"", nginxJSON, combined},
		{"", strings.Replace(nginxJSON, `"200"`, "200.0", 1), combined},
		{"json", caddyJSON, timed},
		{`$time_local $remote_addr $request $status`, `13/Jan/2026:14:00:05 +0800 192.0.2.7 GET /a%20b/c?q=1 HTTP/2.0 200`, plain},
		{`$time_iso8601\t${remote_addr}\t$request_method\t$uri\t$args\t$status`, "2026-01-13T14:00:05+08:00\t192.0.2.7\tGET\t/a b/c\tq=1\t200", plain},
		{
			"log_format timed '$remote_addr $msec $host \"$request\" $upstream_addr $status '\n  '$request_time \"$http_referer\" \"$http_user_agent\"';",
			`192.0.2.7 1768284005.250 shop.example "GET /a%20b/c?q=1 HTTP/1.1" a:80, b:80 : c:80 200 0.125 "https://example.com/" "Fox \x22v2\x22"`, timed,
		},
	} {
		entries, reader := read(t, strings.NewReader(c.line), c.format)
		require.NoError(t, reader.Err(), c.line)
		assert.Equal(t, []Entry{c.want}, entries, c.line)
	}
}

func TestEveryLineEndGivesTheSameLines(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for _, count := range []int{3, 3000} {
			entries, reader := read(t, strings.NewReader(strings.Repeat(combinedLine+end, count)), "")
			require.Len(t, entries, count, "%q", end)
			assert.Equal(t, count, entries[count-1].Line, "%q", end)
			assert.Zero(t, reader.Stats().Unreadable, "%q", end)
		}
	}
}

func TestPathsAreNormalisedAsNginxDoes(t *testing.T) {
	for target, want := range map[string]string{
		"/a/./b/../c": "/a/c", "/a/b/..": "/a/", "/a/.": "/a/", "//a//": "/a/", "/.env": "/.env", "/a/...": "/a/...",
		"/a%2Fb/%2e%2e/c": "/a/c", "/%252e": "/%2e", "/a%3Fb?c": "/a?b", "/a+b#c": "/a+b",
		"http://example.com/a/../b": "/b", "http://example.com": "/",
		"/..": "", "/a%zz": "", "/a%00": "", "*": "",
	} {
		_, path, _ := splitTarget(target)
		assert.Equal(t, want, path, target)
	}
}

func TestUselessFormatsAreRefused(t *testing.T) {
	for format, want := range map[string]string{
		"%h %l %u":                     "has no $variables",
		"$time_local $request":         "needs $remote_addr",
		"$remote_addr $request":        "needs $time_local",
		"$remote_addr $msec $host$uri": "needs $request",
	} {
		_, err := NewReader(strings.NewReader(""), format)
		assert.ErrorContains(t, err, want)
	}
}

func TestBadLinesAreCountedAndTheRestIsRead(t *testing.T) {
	log := strings.Join([]string{
		combinedLine, "", combinedLine[:len(combinedLine)-3], strings.Repeat("x", 3*MaxLineLength), nginxJSON,
		`192.0.2.7 - - [13/Jan/2026:14:00:06 +0800] "\x16\x03\x01" 400 0 "-" "-"`,
		strings.Replace(combinedLine, ":05 ", ":61 ", 1), strings.Replace(combinedLine, ":05 ", ":59 ", 1),
	}, "\n")
	entries, reader := read(t, iotest.HalfReader(strings.NewReader(log)), "")
	require.NoError(t, reader.Err())
	require.Len(t, entries, 3)
	assert.Equal(t, []int{1, 5, 8}, []int{entries[0].Line, entries[1].Line, entries[2].Line})
	assert.Equal(t, 54*time.Second, entries[2].Time.Sub(entries[0].Time))

	stats := reader.Stats()
	assert.Equal(t, []int{8, 1, 3}, []int{stats.Lines, stats.BadRequests, stats.Unreadable})
	assert.Contains(t, stats.Problems[0].String(), "line 3: the line is cut short")
	assert.Contains(t, stats.Problems[1].String(), "line 4: the line is longer than")
	assert.Contains(t, stats.Problems[2].String(), "line 7: the time")
}

func TestMostlyUnreadableLogIsRefusedEarlyWithItsCause(t *testing.T) {
	for line, want := range map[string]string{
		`2026/01/13 14:00:05 [error] 7#7: open() failed`:                "an error log",
		strings.Replace(combinedLine, "192.0.2.7", "pc.example.com", 1): "not an IP address",
		`{"level":"info"}`:    "no client address",
		"[" + nginxJSON + "]": "not one object a line",
		`  "status": 200,`:    "not one object a line",
		"PK\x03\x04\x00":      "binary data",
	} {
		for _, count := range []int{3, 5000} {
			_, reader := read(t, strings.NewReader(strings.Repeat(line+"\n", count)), "")
			require.ErrorIs(t, reader.Err(), ErrUnreadable)
			assert.ErrorContains(t, reader.Err(), want)
			assert.Equal(t, min(count, judgedAfter), reader.Stats().Lines)
		}
	}
}

func TestGzipIsUnpackedAndACutOneIsReported(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := io.WriteString(writer, strings.Repeat(combinedLine+"\n", 2000))
	require.NoError(t, err)
	require.NoError(t, writer.Close())

	entries, reader := read(t, bytes.NewReader(packed.Bytes()), "")
	require.NoError(t, reader.Err())
	assert.Len(t, entries, 2000)
	_, reader = read(t, bytes.NewReader(packed.Bytes()[:packed.Len()/2]), "")
	assert.ErrorIs(t, reader.Err(), io.ErrUnexpectedEOF)
}

func TestRealLogIsReadAndPutInOrder(t *testing.T) {
	folder := os.Getenv("TIDEWEIR_TESTDATA")
	if folder == "" {
		t.Skip("set TIDEWEIR_TESTDATA to a folder with site_access.log")
	}
	data, err := os.ReadFile(filepath.Join(folder, "site_access.log"))
	require.NoError(t, err)
	entries, reader := read(t, bytes.NewReader(data), "")
	require.NoError(t, reader.Err())
	assert.Equal(t, 1, reader.Stats().Unreadable)
	assert.Equal(t, 9999, len(entries)+reader.Stats().BadRequests)
	assert.False(t, slices.IsSortedFunc(entries, byTime))
	assert.True(t, slices.IsSortedFunc(reordered(entries, 500), byTime))
}

const (
	browser          = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"
	combinedTemplate = `198.18.%d.%d - - [%s] "GET /shop/items/%d/photo.png?size=large HTTP/1.1" 200 5120 "https://example.com/shop/" "` + browser + "\"\n"
	jsonTemplate     = `{"remote_addr":"198.18.%d.%d","time_local":"%s","request":"GET /shop/items/%d/photo.png?size=large HTTP/1.1","status":200,"body_bytes_sent":5120,"http_referer":"https://example.com/shop/","http_user_agent":"` + browser + "\"}\n"
)

// busyLog has 100 requests a second, up to 5 seconds out of order.
func busyLog(template string, lines int) []byte {
	var log []byte
	for i := range lines {
		at := time.Unix(1768284000+int64(i/100+i*7%6), 0).UTC()
		log = fmt.Appendf(log, template, i%251, i%241, at.Format(localLayout), i)
	}
	return log
}

func count(entries iter.Seq[*Entry]) (n int) {
	for range entries {
		n++
	}
	return n
}

func TestLinesCostNoAllocation(t *testing.T) {
	const lines = 20_000
	for _, template := range []string{combinedTemplate, jsonTemplate} {
		log := busyLog(template, lines)
		allocations := testing.AllocsPerRun(1, func() {
			reader, err := NewReader(bytes.NewReader(log), "")
			require.NoError(t, err)
			require.Equal(t, lines, count(InOrder(reader.Entries(), 1000)))
		})
		assert.Less(t, allocations, lines/20.0)
	}
}

func BenchmarkRead(b *testing.B) {
	const lines = 300_000
	for _, c := range []struct {
		name, template string
		reorder        int
	}{{"combined", combinedTemplate, 0}, {"combined in order", combinedTemplate, 16384}, {"json", jsonTemplate, 0}} {
		b.Run(c.name, func(b *testing.B) {
			log := busyLog(c.template, lines)
			for b.Loop() {
				reader, err := NewReader(bytes.NewReader(log), "")
				require.NoError(b, err)
				entries := reader.Entries()
				if c.reorder > 0 {
					entries = InOrder(entries, c.reorder)
				}
				require.Equal(b, lines, count(entries))
			}
			b.ReportMetric(lines*float64(b.N)/b.Elapsed().Seconds(), "lines/s")
		})
	}
}

func FuzzReader(f *testing.F) {
	for _, line := range []string{commonLine, combinedLine, nginxJSON, caddyJSON, combinedLine + "\n" + combinedLine[:40], "\x1f\x8b"} {
		f.Add(line, "")
	}
	f.Add("2026-01-13T14:00:05Z ::1 /a/../b", "$time_iso8601 $remote_addr $request_uri")
	f.Fuzz(func(t *testing.T, log, format string) {
		reader, err := NewReader(strings.NewReader(log), format)
		if err != nil {
			return
		}
		for entry := range InOrder(reader.Entries(), 2) {
			require.True(t, entry.Addr.IsValid())
			require.True(t, strings.HasPrefix(entry.Path, "/"), entry.Path)
		}
		stats := reader.Stats()
		require.LessOrEqual(t, stats.Entries+stats.BadRequests+stats.Unreadable, stats.Lines)
	})
}
