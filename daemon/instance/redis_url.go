package instance

import (
	"cmp"

	"github.com/tideweir/tideweir/daemon/local"
)

// URLs returns the daemon's and the edges' way to Redis, as the settings or else a data folder's private Redis give
// them. They are empty if there is no Redis that this user may know of.
func (s RedisSettings) URLs(dir string) (daemon, edge string) {
	var private local.Redis
	if s.URL == "" && dataDir(dir).readJSON(redisFile, &private) == nil && private.Port != 0 {
		return private.URL(), cmp.Or(s.EdgeURL, private.EdgeURL())
	}
	return s.URL, cmp.Or(s.EdgeURL, s.URL)
}
