package quota_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/daemon/access"
	"github.com/tideweir/tideweir/daemon/api"
	"github.com/tideweir/tideweir/daemon/control"
	"github.com/tideweir/tideweir/daemon/key"
	"github.com/tideweir/tideweir/daemon/remote"
	"github.com/tideweir/tideweir/test/rig"
	"github.com/tideweir/tideweir/test/standin"
)

func csvFile(text string) remote.Raw {
	return remote.Raw{ContentType: "text/csv", Content: []byte(text)}
}

func (g *gateway) keyCount() int {
	return rig.Call[api.List[key.Key]](g.Stack, http.MethodGet, "/keys", nil).Total
}

func TestARevokedKeyStopsAtOnceAndItsRunningCallIsCharged(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan)
	k := g.issue(`"secret": "callers-have-this"`)
	g.refuse("callers-have-thiS", chat{}, 401, "not valid")
	g.hold("callers-have-this", "open", using(40, 2))

	g.Do(http.MethodDelete, "/keys/"+k.ID, nil)
	g.refuse(k.Secret, chat{}, 401, "revoked")
	g.Upstream.Release("open")
	g.settle()
	assert.EqualValues(t, 40, g.used(k.ID).InputTokens)
	assert.Equal(t, 409, g.Refused(http.MethodPost, "/keys", rig.Object{"name": "again", "plan": "p", "secret": k.Secret}).Status)
	assert.Equal(t, 409, g.Refused(http.MethodPost, "/keys/"+k.ID+"/rotate", rig.Object{}).Status)
}

func TestBothSecretsShareOneQuotaUntilTheOverlapEnds(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan)
	first := g.issue("")
	rotate := func(overlap string) string {
		return rig.Call[control.Issued](g.Stack, http.MethodPost, "/keys/"+first.ID+"/rotate", rig.Object{"overlap": overlap}).Secret
	}
	second := rotate("1h")
	g.spend(first.Secret, chat{})
	g.spend(second, chat{})
	assert.EqualValues(t, 2, g.window(first.ID, "day").Requests)

	third := rotate("2h")
	g.Advance(61 * time.Minute)
	g.refuse(first.Secret, chat{}, 401, "replaced")
	g.spend(second, chat{})
	fourth := rotate("0")
	g.Advance(time.Second)
	g.refuse(second, chat{}, 401, "replaced")
	g.refuse(third, chat{}, 401, "replaced")
	g.spend(fourth, chat{})
}

func TestAnImportIsAllOrNothing(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan)

	problem := g.Refused(http.MethodPost, "/key-imports", csvFile("name,plan,secret\nann,p,secret-of-ann\nbob,gold,\ncy,p,secret-of-ann\n")).Error()
	assert.Contains(t, problem, `line 3: plan: the policy has no plan named "gold"`)
	assert.Contains(t, problem, "line 4: this secret is also on line 2")
	assert.Zero(t, g.keyCount())

	keys := rig.Call[api.List[control.Issued]](g.Stack, http.MethodPost, "/key-imports", csvFile("name,plan,secret\nann,p,secret-of-ann\nbob,p,\n")).Items
	assert.Empty(t, keys[0].Secret)
	g.spend("secret-of-ann", chat{})
	g.spend(keys[1].Secret, chat{})
}

func manyKeys(count int) remote.Raw {
	var file strings.Builder
	file.WriteString("name,plan,secret,expires\n")
	for i := range count {
		fmt.Fprintf(&file, "customer %[1]d,p,imported-%[1]d,2030-01-01\n", i)
	}
	return csvFile(file.String())
}

func TestAnImportThatRedisCutsShortIsUndone(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan)
	g.DaemonLog.Expect("NOPERM|EXECABORT")
	g.issue("")
	// Only the last batch of an import uses this command.
	require.NoError(t, g.Redis.Do(t.Context(), "acl", "setuser", "default", "-unlink").Err())

	assert.GreaterOrEqual(t, g.Refused(http.MethodPost, "/key-imports", manyKeys(2500)).Status, 500)
	assert.Equal(t, 1, g.keyCount())
	g.refuse("imported-1", chat{}, 401, "not valid")

	require.NoError(t, g.Redis.Do(t.Context(), "acl", "setuser", "default", "+unlink").Err())
	g.Do(http.MethodPost, "/key-imports", manyKeys(2500))
	g.RunJobs()
	assert.Equal(t, 2501, g.keyCount())
}

func TestAPolicyChangeDoesNotTouchEveryKey(t *testing.T) {
	t.Parallel()
	g := start(t, chatRoute+plainPlan)
	g.Do(http.MethodPost, "/key-imports", manyKeys(5000))
	g.spend("imported-4999", chat{})
	stored := g.Redis.HGetAll(t.Context(), llmKeys+"quotas").Val()

	g.Apply(chatRoute + "plans: [{name: p, requests: {day: 1}}]")
	g.refuse("imported-4999", chat{}, 429, "1 request per day")
	assert.Equal(t, stored, g.Redis.HGetAll(t.Context(), llmKeys+"quotas").Val())
}

const byokPolicy = `
routes: [{name: chat, prefix: /v1/, guards: [llm], limit: {rate: 9999/s, burst: 9999}, llm: {unknown_keys_plan: p}}]
plans: [{name: p, tokens: {hour: 1000}, model_limits: [{model: gpt-*, requests: {day: 99}}]}]`

func strangerID(secret string) string { return "ext_" + access.Hash(secret)[:16] }

func TestUnknownKeysEachGetThePlanButARevokedKeyStaysRefused(t *testing.T) {
	t.Parallel()
	g := start(t, byokPolicy)
	g.spend("sk-provider-1", using(1000, 0))
	g.refuse("sk-provider-1", chat{}, 429, "per hour")
	g.spend("sk-provider-2", chat{})
	assert.EqualValues(t, 1000, g.used(strangerID("sk-provider-1")).InputTokens)

	k := g.issue("")
	g.Do(http.MethodDelete, "/keys/"+k.ID, nil)
	g.refuse(k.Secret, chat{}, 401, "revoked")
}

func TestJunkKeysLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	g := start(t, byokPolicy)
	before := g.Redis.Keys(t.Context(), llmKeys+"*").Val()

	// Each key has several calls in flight at once.
	assert.Equal(t, map[int]int{401: 200}, g.statuses(8, 200, func(i int) (string, chat) {
		return fmt.Sprint("junk-", i/4), chat{Script: standin.Script{Status: 401, Delay: 5 * time.Millisecond}}
	}))
	g.settle()
	marks := g.Redis.Keys(t.Context(), llmKeys+"sent:*").Val()
	assert.LessOrEqual(t, len(marks), len(g.node.Workers()))
	assert.ElementsMatch(t, append(before, marks...), g.Redis.Keys(t.Context(), llmKeys+"*").Val())
}

func TestJunkKeysThatGetNoErrorCannotPushRealOnesOut(t *testing.T) {
	t.Parallel()
	g := start(t, byokPolicy)
	const onTrial = llmKeys + "strangers-on-trial"
	g.spend("sk-regular", using(1, 0))
	junk := make([]redis.Z, 9999)
	for i := range junk {
		junk[i] = redis.Z{Score: float64(g.Now().UnixMilli()), Member: fmt.Sprint("ext_junk", i)}
	}
	require.NoError(t, g.Redis.ZAdd(t.Context(), onTrial, junk...).Err())
	for i := range 3 {
		require.NoError(t, g.hold(fmt.Sprint("junk-", i), "never", chat{})())
	}
	g.settle()
	assert.EqualValues(t, 10000, g.Redis.ZCard(t.Context(), onTrial).Val())

	g.spend("sk-regular", using(10, 0))
	g.spend("sk-newcomer", using(100, 0))
	g.spend("sk-newcomer", using(200, 0))
	assert.EqualValues(t, 11, g.used(strangerID("sk-regular")).InputTokens)
	assert.EqualValues(t, 200, g.used(strangerID("sk-newcomer")).InputTokens, "its own account after one counted call")
	assert.EqualValues(t, 3, g.used("ext_overflow").Requests)
}

func TestSecretsAreNeitherStoredNorLogged(t *testing.T) {
	t.Parallel()
	g := start(t, byokPolicy)
	k := g.issue("")
	rotated := rig.Call[control.Issued](g.Stack, http.MethodPost, "/keys/"+k.ID+"/rotate", rig.Object{"secret": "given-at-rotation"})
	g.Do(http.MethodPost, "/key-imports", csvFile("name,plan,secret\nann,p,given-in-a-file\nbob,p,\n"))
	secrets := []string{k.Secret, rotated.Secret, "given-in-a-file", "sk-of-a-stranger"}
	for _, secret := range secrets {
		g.spend(secret, chat{})
		g.refuse(secret, chat{Cap: 5000}, 429, "never fit")
	}
	g.Do(http.MethodDelete, "/keys/"+k.ID, nil)
	g.refuse(k.Secret, chat{}, 401, "revoked")
	g.catchUp()

	written := g.DaemonLog.String() + g.node.Log.String() + string(g.Do(http.MethodGet, "/audit", nil)) + string(g.Do(http.MethodGet, "/keys", nil))
	// Redis's append-only file holds all that it was ever sent to keep.
	require.NoError(t, filepath.WalkDir(g.RedisServer.Dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		written += string(content)
		return err
	}))
	assert.True(t, strings.Contains(written, access.Hash(k.Secret)) && strings.Contains(written, `"action":"key.rotate"`))
	for _, secret := range secrets {
		assert.False(t, strings.Contains(written, secret), secret)
	}
}
