package access

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tideweir/tideweir/daemon/client"
)

var start = time.Date(2027, 3, 10, 18, 0, 0, 0, time.UTC)

func address(n int) client.ID {
	return client.FromBytes([]byte{10, byte(n >> 16), byte(n >> 8), byte(n)})
}

func tried(g *Gate, a Attempt, now time.Time, right bool) bool {
	_, err := g.Try(a, now, func() bool { return right })
	return err == nil
}

func TestOneAddressCannotUseUpANamesAllowance(t *testing.T) {
	g, guesses := NewGate(), 0
	for second := range 3600 {
		now := start.Add(time.Duration(second) * time.Second)
		if tried(g, Attempt{Name: "ann", From: address(1)}, now, false) {
			guesses++
		}
		assert.True(t, tried(g, Attempt{Name: "ann", From: address(2)}, now, true))
	}
	assert.Equal(t, 69, guesses)
}

func TestManyAddressesGetFewGuessesAndLittleMemory(t *testing.T) {
	for names, most := range map[int]int{1: 60, 1 << 20: 1300} {
		g, guesses := NewGate(), 0
		for i := range 20_000 { // ten minutes
			now := start.Add(time.Duration(i) * 30 * time.Millisecond)
			if tried(g, Attempt{Name: fmt.Sprint(i % names), From: address(i)}, now, false) {
				guesses++
			}
			if i%1000 == 0 {
				assert.True(t, tried(g, Attempt{Name: "0", Regular: true}, now, true))
			}
			assert.Less(t, len(g.restored), 500)
		}
		assert.InDelta(t, most, guesses, 1)
	}
}

func TestStrangersHashOneAtATimeAndRegularsDoNotWaitForThem(t *testing.T) {
	g, release, refusals := NewGate(), make(chan struct{}), make(chan error, 100)
	hashing, most := 0, 0
	var all sync.WaitGroup
	for i := range maxWaiting + 5 {
		all.Go(func() {
			_, err := g.Try(Attempt{Name: fmt.Sprint(i), From: address(i)}, start, func() bool {
				hashing++
				<-release
				most, hashing = max(most, hashing), hashing-1
				return false
			})
			refusals <- err
		})
	}
	for range 5 {
		assert.ErrorContains(t, <-refusals, "try again in 1 s")
	}
	assert.True(t, tried(g, Attempt{Name: "ann", Regular: true}, start, true))
	close(release)
	all.Wait()
	assert.Equal(t, 1, most)
}
