package faults_test

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tideweir/tideweir/test/rig"
)

func TestRedisFrozenForThirtySecondsCostsNothing(t *testing.T) {
	t.Parallel()
	l := twoNodes(t).startLoad()
	endsMeanwhile, outlasts := l.hold(l.nodes[0], l.key, "meanwhile"), l.hold(l.nodes[1], l.key, "after")

	l.RedisProcess.Signal(syscall.SIGSTOP)
	defer l.RedisProcess.Signal(syscall.SIGCONT)
	thaw := time.After(30 * time.Second)
	l.goesOn()
	assert.Contains(t, endsMeanwhile(), "[DONE]")
	<-thaw
	l.goesOn()
	l.RedisProcess.Signal(syscall.SIGCONT)

	l.goesOn()
	assert.Contains(t, outlasts(), "[DONE]")
	l.endExactly()
}

func TestAKilledRedisCostsNothing(t *testing.T) {
	t.Parallel()
	l := twoNodes(t).startLoad()
	finish := l.hold(l.nodes[0], l.key, "open")
	for range 2 {
		require.NoError(t, l.Redis.ConfigSet(t.Context(), "appendfsync", "always").Err())
		l.goesOn()
		l.RedisProcess.Signal(syscall.SIGKILL)
		<-l.RedisProcess.Done()
		l.goesOn()
		l.StartRedis()
		l.await(exCustomer, 401, 8)
	}
	assert.Contains(t, finish(), "[DONE]")
	l.endExactly()
}

func TestAnEmptiedRedisLosesOnlySpendThatWasNotYetJournalled(t *testing.T) {
	t.Parallel()
	l := twoNodes(t).startLoad()
	finish, streamer := l.hold(l.nodes[0], l.key, "open"), l.issue("")
	finishOwn := l.hold(l.nodes[1], streamer, "own")

	ctx, feed := t.Context(), llmKeys+"settlements"
	epoch := l.Redis.HGet(ctx, metaKey, "epoch").Val()
	var journalled string
	rig.Eventually(t, "the daemon reads settlements", func() bool {
		journalled = l.Redis.HGet(ctx, "tw:{seen}:cursors", feed).Val()
		return journalled != ""
	})
	var unread *redis.XMessageSliceCmd
	_, err := l.Redis.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
		unread = pipe.XRange(ctx, feed, "("+journalled, "+")
		return pipe.FlushAll(ctx).Err()
	})
	require.NoError(t, err)
	l.goesOn()
	rig.Eventually(t, "the data is back", func() bool {
		now := l.Redis.HGet(ctx, metaKey, "epoch").Val()
		return now != "" && now != epoch
	})
	assert.Contains(t, finish(), "[DONE]")
	assert.Contains(t, finishOwn(), "[DONE]")
	l.end()

	l.reconcile(streamer)
	served := l.Upstream.Account(l.key.ID)
	rig.Eventually(t, "all but the unread calls are in the ledger", func() bool {
		return int(l.ledger(l.key).Requests) >= served.Calls-len(unread.Val())
	})
	used := l.ledger(l.key)
	t.Logf("%d of %d calls are missing from the ledger", served.Calls-int(used.Requests), served.Calls)
	assert.LessOrEqual(t, int(used.Requests), served.Calls)
	assert.LessOrEqual(t, int(used.InputTokens), served.Input)
	l.assertNothingReserved(l.key, 2*callers+1+int64(len(unread.Val()))) // those that were open when the journal read the windows
}

func TestARedisWithNoMemoryLeftCostsNothingAndStillArmsANewNode(t *testing.T) {
	t.Parallel()
	l := oneNode(t).startLoad()
	spare := l.Nginx(rig.Conf{})
	spare.Stop()
	require.NoError(t, os.RemoveAll(spare.StateDir()))
	for _, log := range []*rig.Log{l.DaemonLog, l.nodes[0].Log, spare.Log} {
		log.Expect(`OOM command not allowed|` + redisAway)
	}

	require.NoError(t, l.Redis.ConfigSet(t.Context(), "maxmemory", "1").Err())
	l.await(exCustomer, 503, 2)
	l.goesOn()
	spare.Start()
	rig.Eventually(t, "the new node has the ban", func() bool { return spare.Get(mallory, "/").Status == 403 })
	require.NoError(t, l.Redis.ConfigSet(t.Context(), "maxmemory", "0").Err())
	l.endExactly()
}
