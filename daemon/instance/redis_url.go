package instance

import "github.com/tideweir/tideweir/daemon/local"

// PrivateRedisURL returns the URL of a data folder's private Redis, or "" if there is none that this user may know of.
func PrivateRedisURL(dir string) string {
	var redis local.Redis
	if err := dataDir(dir).readJSON(redisFile, &redis); err != nil || redis.Port == 0 {
		return ""
	}
	return redis.URL()
}
