// Package challenge makes the captchas, and the keys with which the edges sign challenges and passes.
package challenge

import (
	"crypto/rand"
	"time"
)

// rotation is how long one key signs. It must exceed the life of a pass.
const rotation = 24 * time.Hour

// Keys are secret: they go to Redis and into the snapshot, and nowhere else.
type Keys struct {
	// Previous keeps passes good across a rotation. Next is handed out ahead of its turn, so that a node
	// which lags accepts what the others sign.
	Previous, Current, Next string
	Rotated                 time.Time
}

// At returns the keys for a moment: the same ones until a rotation is due. The zero Keys gives the first.
func (k Keys) At(now time.Time) Keys {
	switch {
	case k.Current == "":
		return Keys{rand.Text(), rand.Text(), rand.Text(), now.UTC()}
	case now.Sub(k.Rotated).Abs() >= rotation:
		return Keys{k.Current, k.Next, rand.Text(), now.UTC()}
	default:
		return k
	}
}

// Accepted lists the keys whose signatures hold, starting with the one that signs.
func (k Keys) Accepted() []string { return []string{k.Current, k.Previous, k.Next} }
