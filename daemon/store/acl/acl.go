// Package acl says what the daemon and the edges may do in Redis, as lines for its configuration.
package acl

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Grant lets some commands reach some keys. The commands that a script runs count as its caller's.
type Grant struct {
	Commands string
	// Keys may be written, and ReadKeys only read. Redis tries them in order, so the busiest come first.
	Keys, ReadKeys string
}

// Edge is all that an edge may do. Keys are named one by one, since the daemon's own share their hash tags.
var Edge = []Grant{
	{
		// No command here lists a hash's fields, so an edge can look up only the API keys that callers show it.
		Commands: `eval evalsha get set del exists expire pexpire hget hmget hset hdel hexists hlen hincrby lpush rpop rpoplpush sadd
			zadd zrem zcard zscore zincrby zrangebyscore zremrangebyscore xadd xrevrange time ping role select asking cluster|keyslot cluster|slots`,
		Keys: `tw:{llm}:ledger:* tw:{llm}:count:* tw:{llm}:calls tw:{llm}:slots tw:{llm}:leases tw:{llm}:absent* tw:{llm}:ranking:*
			tw:{llm}:recent:* tw:{llm}:settlements tw:{llm}:cancelled:* tw:{rate}:* tw:{llm}:sent:* tw:{llm}:lapsed:* tw:{llm}:spenders:* tw:{llm}:curbed:*
			tw:{llm}:strangers tw:{llm}:strangers-on-trial tw:events tw:activity tw:nodes tw:answer:* tw:{ctl}:captchas`,
		ReadKeys: `tw:{llm}:fence tw:{llm}:secrets tw:{llm}:quotas tw:{llm}:meters tw:{llm}:curbs:* tw:{llm}:correction:* tw:{llm}:key-changes`,
	},
	{
		Commands: `hget hmget hlen hscan xrange exists`,
		ReadKeys: `tw:{ctl}:meta tw:{ctl}:snapshot tw:{ctl}:verdict-set tw:{ctl}:verdict-log tw:{ctl}:rung-log`,
	},
}

func (g Grant) rules() string {
	var rules []string
	for _, part := range [][2]string{{"~", g.Keys}, {"%R~", g.ReadKeys}, {"+", g.Commands}} {
		for word := range strings.FieldsSeq(part[1]) {
			rules = append(rules, part[0]+word)
		}
	}
	return strings.Join(rules, " ")
}

// EdgeUser returns the line that defines the edges' user. It needs Redis 7.
func EdgeUser(name, password string) string {
	rules := Edge[0].rules()
	for _, grant := range Edge[1:] {
		rules += " (" + grant.rules() + ")"
	}
	return user(name, password, rules)
}

// DaemonUser returns the line for a user who has Tideweir's keys, and no say over the server.
func DaemonUser(name, password string) string {
	return user(name, password, "~tw:* +@all -@admin -flushall -flushdb -swapdb -migrate +role")
}

// SentinelUser returns the line for a user who can ask Sentinels, but not tell them whom to watch or promote.
func SentinelUser(name, password string) string {
	return user(name, password, "&+switch-master &+replica-reconf-done +subscribe +ping +role +sentinel|get-master-addr-by-name +sentinel|sentinels +sentinel|replicas")
}

// user holds the password's hash, so the line is no secret.
func user(name, password, rules string) string {
	return fmt.Sprintf("user %s reset on #%x %s", name, sha256.Sum256([]byte(password)), rules)
}

// NoDefaultUser lets nobody log in as the default user. It keeps its rights, because Redis 7.0 reads its append-only
// file as that user, and would drop every transaction without a word.
const NoDefaultUser = "user default reset off ~* +@all"
