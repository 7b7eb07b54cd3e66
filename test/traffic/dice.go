package traffic

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"time"
)

// dice is a seeded source with the draws that traffic is made of.
type dice struct{ *rand.Rand }

// newDice gives each purpose a stream of its own, so that a change to one kind of traffic leaves the others alone.
func newDice(seed uint64, purpose ...any) dice {
	hash := fnv.New64a()
	fmt.Fprintln(hash, purpose...)
	return dice{rand.New(rand.NewPCG(seed, hash.Sum64()))}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

func pick[T any](d dice, from []T) T { return from[d.IntN(len(from))] }

func (d dice) chance(share float64) bool { return d.Float64() < share }

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

// count includes both ends.
func (d dice) count(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) pause(low, high float64) time.Duration { return seconds(d.between(low, high)) }

// dwell is a person's pause: log-normal around a median, in seconds.
func (d dice) dwell(median float64) time.Duration {
	return seconds(median * math.Exp(0.9*d.NormFloat64()))
}

// popular draws a rank below n by Zipf's law.
func (d dice) popular(n int) int { return int(math.Pow(float64(n+1), d.Float64())) - 1 }

func (d dice) letters(low, high int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
	text := make([]byte, d.count(low, high))
	for i := range text {
		text[i] = alphabet[d.IntN(len(alphabet))]
	}
	return string(text)
}

// arrivals calls arrive at the times of a Poisson process whose rate, by the minute, changes slowly.
func (d dice) arrivals(from, to time.Time, perMinute func(time.Time) float64, arrive func(time.Time)) {
	for at := from; ; {
		if at = at.Add(seconds(60 * d.ExpFloat64() / perMinute(at))); !at.Before(to) {
			return
		}
		arrive(at)
	}
}
