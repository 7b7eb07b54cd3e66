package quota

// A correction multiplies the edge's input estimate for one key and model. It is learned from what callers
// send, so it is built to give them little: it cannot go far below 1, falls slowly and rises fast, and a
// call moves it in proportion to the tokens that the caller paid for.
const (
	MinCorrection = 0.85
	MaxCorrection = 2.0

	// MinLearnedTokens leaves out short calls, which say more about a model's chat template than about its tokenizer.
	MinLearnedTokens = 100
	tokensToRise     = 10_000
	tokensToFall     = 100_000
)

// Correct returns a correction after one call whose text was estimated and then counted by the provider.
func Correct(correction float64, estimated, reported int64) float64 {
	if estimated < MinLearnedTokens || reported <= 0 {
		return correction
	}
	seen := min(max(float64(reported)/float64(estimated), MinCorrection), MaxCorrection)
	inertia := float64(tokensToFall)
	if seen > correction {
		inertia = tokensToRise
	}
	paid := float64(min(estimated, reported))
	return correction + (seen-correction)*paid/(paid+inertia)
}
