package acl

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"
)

// forbidden are samples of what an edge must not do. They are only asked about, never run.
var forbidden = []string{
	"hset tw:{ctl}:policy-versions 1 x", "hset tw:{ctl}:snapshot x x", "hset tw:{ctl}:verdict-set x x", "hset tw:{llm}:quotas x x",
	"hset tw:{llm}:secrets x x", "hget tw:{ctl}:users x", "hget tw:{ctl}:tokens x", "hget tw:{ctl}:channels x", "flushall",
	"config set dir x", "acl setuser x",
}

var permitted = redis.NewScript(`
local found = {}
for _, line in ipairs(ARGV) do
  local words = {}
  for word in line:gmatch("%S+") do words[#words + 1] = word end
  local known, allowed = pcall(redis.acl_check_cmd, unpack(words))
  found[#found + 1] = known and allowed and 1 or 0
end
return found`)

// CheckEdge asks a server what the client's user may do. It returns the keys that an edge needs and is denied, and what an
// edge must not do and is allowed.
func CheckEdge(ctx context.Context, client *redis.Client) (lacks, exceeds []string, err error) {
	var needed []string
	for _, grant := range Edge {
		for key := range strings.FieldsSeq(grant.Keys) {
			needed = append(needed, "del "+key)
		}
		for key := range strings.FieldsSeq(grant.ReadKeys) {
			needed = append(needed, "hget "+key+" x")
		}
	}
	var lines []any
	for _, line := range append(needed, forbidden...) {
		lines = append(lines, line)
	}
	allowed, err := permitted.Eval(ctx, client, nil, lines...).BoolSlice()
	for i, may := range allowed {
		if i < len(needed) && !may {
			lacks = append(lacks, strings.Fields(needed[i])[1])
		} else if i >= len(needed) && may {
			exceeds = append(exceeds, forbidden[i-len(needed)])
		}
	}
	return lacks, exceeds, err
}
