package client

import "encoding/binary"

// HashRange is one more than the largest hash.
const HashRange = 1<<31 - 1

// Hash spreads clients evenly below HashRange. It uses only arithmetic that a double does exactly, so
// lua/tideweir/flood/client_hash.lua gets the same; lua/spec/vectors/snapshot.json pins the two together.
func (id ID) Hash(salt uint32) uint32 {
	high, low := uint64(binary.BigEndian.Uint32(id.bytes[:])), uint64(binary.BigEndian.Uint32(id.bytes[4:]))
	hash := (high*741457 + low*524309 + uint64(salt)) % HashRange
	// Two rounds that are not linear make a new salt pick new clients, not the old ones' neighbours.
	hash = hash * (hash%1048573 + 741457) % HashRange
	return uint32(hash * (hash%1048573 + 741457) % HashRange)
}
