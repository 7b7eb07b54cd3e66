// Package evict keeps maps that clients can fill within bounds.
package evict

// Go walks a map from a random place, and the least of so many is all but always among the lower half.
const sampled = 8

// MakeRoom drops one of the entries of least worth from a map that has reached a limit.
func MakeRoom[K comparable, V any](entries map[K]V, limit int, worth func(V) int64) {
	if len(entries) < limit {
		return
	}
	var least K
	seen, lowest := 0, int64(0)
	for key, value := range entries {
		if w := worth(value); seen == 0 || w < lowest {
			least, lowest = key, w
		}
		if seen++; seen == sampled {
			break
		}
	}
	delete(entries, least)
}
