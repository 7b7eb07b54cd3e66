// Package evict keeps maps that clients can fill within bounds.
package evict

// Sampled is how many entries are compared. The least of so many is all but always among the lower half.
const Sampled = 8

// MakeRoom drops one of the entries of least worth from a map that has reached a limit. Go walks a map from a
// random place.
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
		if seen++; seen == Sampled {
			break
		}
	}
	delete(entries, least)
}
