package lua_test

import (
	"encoding/hex"
	"encoding/json"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/botnet"
	"github.com/tideweir/tideweir/daemon/client"
	"github.com/tideweir/tideweir/daemon/decision"
	"github.com/tideweir/tideweir/daemon/event"
	"github.com/tideweir/tideweir/daemon/policy"
	"github.com/tideweir/tideweir/daemon/replay"
	"github.com/tideweir/tideweir/daemon/rung"
	"github.com/tideweir/tideweir/daemon/verdict"
	"github.com/tideweir/tideweir/lua"
)

// These tests hold the daemon to the vectors that the specs hold the edge to.

func readVectors(t *testing.T, name string, target any) {
	t.Helper()
	content, err := lua.Specs.ReadFile("spec/vectors/" + name + ".json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(content, target))
}

type hexBytes []byte

func (h *hexBytes) UnmarshalText(digits []byte) (err error) {
	*h, err = hex.AppendDecode(nil, digits)
	return err
}

func TestTheDaemonNamesTheSameClientAsTheEdge(t *testing.T) {
	t.Parallel()
	var vectors struct {
		Time  int64
		Cases []struct {
			Address         netip.Addr
			Client          hexBytes
			Text, Reference string
		}
	}
	readVectors(t, "client", &vectors)
	require.NotEmpty(t, vectors.Cases)
	for _, c := range vectors.Cases {
		id := client.Of(c.Address)
		assert.EqualValues(t, c.Client, id.Bytes(), c.Address)
		assert.Equal(t, c.Text, id.String())
		referred, at, _ := decision.ParseReference(c.Reference)
		assert.Equal(t, id, referred)
		assert.Equal(t, vectors.Time, at.Unix())
	}
}

func TestTheDaemonPicksTheSameRouteAsTheEdge(t *testing.T) {
	t.Parallel()
	var vectors struct {
		Routes      json.RawMessage
		StaticTypes []string `json:"static_types"`
		Cases       []struct{ Host, Method, Path, Route string }
	}
	readVectors(t, "routes", &vectors)
	require.NotEmpty(t, vectors.Cases)
	require.Subset(t, policy.StaticTypes, vectors.StaticTypes)
	p, err := policy.Parse([]byte(`{"routes": ` + string(vectors.Routes) + `}`))
	require.NoError(t, err)
	matcher := policy.NewMatcher(p)
	for _, c := range vectors.Cases {
		assert.Equal(t, c.Route, matcher.Routes[matcher.Match(c.Host, c.Method, c.Path)].Name, "%+v", c)
	}
}

func TestTheDaemonWritesTheVerdictsThatTheEdgeReads(t *testing.T) {
	t.Parallel()
	var vectors struct {
		Now   int64
		Cases []struct {
			Kind          verdict.Kind
			Target, Terms string
			Automatic     bool
			Expires       int64
			Subject       hexBytes
		}
	}
	readVectors(t, "verdicts", &vectors)
	require.NotEmpty(t, vectors.Cases)
	now := time.Unix(vectors.Now, 0)
	for _, c := range vectors.Cases {
		target, err := verdict.ParseTarget(c.Kind, c.Target)
		require.NoError(t, err)
		v := verdict.New(c.Kind, target, now, max(0, time.UnixMilli(c.Expires).Sub(now)))
		v.Automatic = c.Automatic
		assert.EqualValues(t, c.Subject, verdict.Subject(c.Kind, target), c.Target)
		assert.Equal(t, c.Terms, v.Terms(), c.Target)
		fromID, _ := verdict.TargetOf(c.Kind, v.ID)
		assert.Equal(t, target, fromID)
	}
}

func TestTheDaemonReadsTheEventsThatTheEdgeWrites(t *testing.T) {
	t.Parallel()
	var vectors struct {
		Events []struct {
			Route, Count   uint32
			Outcome        event.Outcome
			Status         uint16
			Client, Record hexBytes
			Millis         int64 `json:"duration_ms"`
			Time           int64 `json:"time_ms"`
			Traits         event.Traits
		}
	}
	readVectors(t, "events", &vectors)
	require.NotEmpty(t, vectors.Events)
	var records []byte
	var want []event.Event
	for _, e := range vectors.Events {
		records = append(records, e.Record...)
		want = append(want, event.Event{
			Time: time.UnixMilli(e.Time), Client: client.FromBytes(e.Client), Route: e.Route, Outcome: e.Outcome,
			Status: e.Status, Count: e.Count, Duration: time.Duration(e.Millis) * time.Millisecond, Traits: e.Traits,
		})
	}
	got, err := event.Decode(nil, records)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestAReplayDescribesARequestAsTheEdgeDoes(t *testing.T) {
	t.Parallel()
	var vectors struct {
		Agent       string
		Fingerprint uint32
		Cases       []struct {
			Target       string
			Write, Asset bool
			event.Traits
		}
	}
	readVectors(t, "traits", &vectors)
	require.NotEmpty(t, vectors.Cases)
	for _, c := range vectors.Cases {
		r := replay.Request{Method: map[bool]string{false: "GET", true: "POST"}[c.Write], UserAgent: vectors.Agent}
		r.Path, r.Query, _ = strings.Cut(c.Target, "?")
		got := new(replay.Traits).Of(&r)
		assert.Equal(t, c.Asset, got.Is(event.Asset), c.Target)
		c.Fingerprint, c.Marks = vectors.Fingerprint, got.Marks
		assert.Equal(t, c.Traits, got, c.Target)
	}
}

func TestTheDaemonWritesTheRungsThatTheEdgeReads(t *testing.T) {
	t.Parallel()
	var vectors struct {
		Now   int64
		Terms []struct {
			Terms rung.Terms
			Text  string
		}
		Signatures []struct {
			Client             hexBytes
			Fingerprint, Shape uint32
			Params             uint16
			Query, Referred    bool
			Keys               []hexBytes
		}
	}
	readVectors(t, "rungs", &vectors)
	require.NotEmpty(t, vectors.Terms)
	for _, c := range vectors.Terms {
		assert.Equal(t, c.Text, rung.Change{Terms: c.Terms, Ends: time.Unix(vectors.Now, 0).Add(rung.Life)}.Encode())
	}
	require.NotEmpty(t, vectors.Signatures)
	for _, c := range vectors.Signatures {
		traits := event.Traits{Fingerprint: c.Fingerprint, Shape: c.Shape, Params: c.Params}
		if c.Query {
			traits.Query = 1
		}
		if c.Referred {
			traits.Marks = event.Referred
		}
		var keys []hexBytes
		for _, key := range botnet.Keys(client.FromBytes(c.Client), &traits) {
			keys = append(keys, hexBytes(key))
		}
		assert.Equal(t, c.Keys, keys)
	}
}
