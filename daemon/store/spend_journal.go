package store

import (
	"context"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/tideweir/tideweir/daemon/backup"
)

// As in redis/ledger.lua.
const ledgerSeconds, recentCalls, recentSeconds = 401 * 86400, 100, 32 * 86400

var ledgerMetrics = []string{"requests", "failed", "near_limit", "unpriced", "input", "cached", "cache_write", "output", "estimated_input", "estimated_output", "cost"}

// touched is where redis/ledger.lua says that a settlement has written.
type touched struct {
	Hour     int64    `json:"hour"`
	Date     string   `json:"date"`
	Rows     []string `json:"rows"`
	Totals   []string `json:"totals"`
	Counters []string `json:"counters"`
}

// JournalSpend writes down the present values of what some settlements have changed. Values, unlike amounts,
// can be laid over a backup that may already hold some of them.
func (s *Store) JournalSpend(ctx context.Context, settlements []Settlement) error {
	j := spendJournal{ctx: ctx, pipe: s.redis.Pipeline(), asked: map[[2]string]bool{}}
	for _, settlement := range settlements {
		if settlement.Call != nil {
			j.follow(settlement)
		}
	}
	if j.commands == nil {
		return nil
	}
	_, _ = j.pipe.Exec(ctx) // each reply has its own error
	for _, collect := range j.replies {
		if err := collect(); ignoreNil(err) != nil {
			return err
		}
	}
	// Values from a Redis that has gone back in time must not replace the journal's.
	if err := s.checkFence(ctx, s.redis, llm, nil); err != nil {
		return err
	}
	s.term.journal(backup.Entry{Part: llm, Commands: j.commands})
	return nil
}

type spendJournal struct {
	ctx      context.Context
	pipe     redis.Pipeliner
	asked    map[[2]string]bool
	replies  []func() error
	commands [][]string
}

func (j *spendJournal) note(command ...any) { j.commands = append(j.commands, words(command...)) }

func (j *spendJournal) isNew(key, detail string) bool {
	was := j.asked[[2]string{key, detail}]
	j.asked[[2]string{key, detail}] = true
	return !was
}

func (j *spendJournal) follow(s Settlement) {
	id, t, day := s.Call.Key, s.touched, s.touched.Hour/86400
	for _, row := range t.Rows {
		j.followRow(ledgerKey(id, day), t.Hour, row)
	}
	for _, row := range t.Totals {
		j.followRow(ledgerKey(allKeys, day), t.Hour, row)
	}
	for _, key := range t.Counters {
		j.followCounter(key)
	}
	if j.isNew(id, t.Date+strconv.FormatInt(day, 10)) {
		j.note("sadd", spendersKey(day), id)
		j.note("expire", spendersKey(day), ledgerSeconds)
		j.followRank(rankingKey(t.Date), id)
		j.followRank(rankingKey(t.Date[:min(len(t.Date), len("2006-01"))]), id)
	}
	j.note("lrem", recentKey(id), 0, s.stored)
	j.note("lpush", recentKey(id), s.stored)
	j.note("ltrim", recentKey(id), 0, recentCalls-1)
	j.note("expire", recentKey(id), recentSeconds)
}

func (j *spendJournal) followRow(page string, hour int64, row string) {
	if !j.isNew(page, fmt.Sprint(hour, row)) {
		return
	}
	fields := make([]string, len(ledgerMetrics))
	for i, metric := range ledgerMetrics {
		fields[i] = strconv.FormatInt(hour, 10) + "|" + metric + row
	}
	reply := j.pipe.HMGet(j.ctx, page, fields...)
	j.replies = append(j.replies, func() error {
		for i, value := range reply.Val() {
			if value != nil {
				j.note("hset", page, fields[i], value)
			}
		}
		j.note("expire", page, ledgerSeconds)
		return reply.Err()
	})
}

func (j *spendJournal) followRank(ranking, id string) {
	reply := j.pipe.ZScore(j.ctx, ranking, id)
	j.replies = append(j.replies, func() error {
		if reply.Err() == nil {
			j.note("zadd", ranking, reply.Val(), id)
			j.note("expire", ranking, ledgerSeconds)
		}
		return reply.Err()
	})
}

func (j *spendJournal) followCounter(key string) {
	if !j.isNew(key, "") {
		return
	}
	value, life := j.pipe.Get(j.ctx, key), j.pipe.PTTL(j.ctx, key)
	j.replies = append(j.replies, func() error {
		if value.Err() == nil && life.Val().Milliseconds() > 0 {
			j.note("set", key, value.Val(), "px", life.Val().Milliseconds())
		}
		return value.Err()
	})
}
