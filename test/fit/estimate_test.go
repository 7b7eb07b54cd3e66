package main

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"math"
	"math/big"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tiktoken-go/tokenizer/codec"
)

const everyByte = math.MaxInt32

var sharedO200k = sync.OnceValue(codec.NewO200kBase)

func actual(t *testing.T, text string) float64 {
	t.Helper()
	tokens, err := sharedO200k().Count(text)
	require.NoError(t, err)
	return float64(tokens)
}

// loadCount returns text_tokens.count.
func loadCount(t *testing.T) func(text string, budget int) float64 {
	lua, err := newEstimator("../../lua")
	require.NoError(t, err)
	t.Cleanup(lua.close)
	return func(text string, budget int) float64 {
		tokens, err := lua.tokens(text, budget)
		require.NoError(t, err)
		return tokens
	}
}

func passages(t *testing.T) []sample {
	file, err := os.ReadFile("testdata/passages.txt")
	require.NoError(t, err)
	var samples []sample
	for _, section := range strings.Split(string(file), "\n== ")[1:] {
		name, text, _ := strings.Cut(section, "\n")
		samples = append(samples, sample{"passages", name, text})
	}
	return samples
}

// mixedText holds each passage several times before the next, so that no one part of it stands for the whole.
func mixedText(t *testing.T, times int) string {
	var text strings.Builder
	for _, passage := range passages(t) {
		text.WriteString(strings.Repeat(passage.text+"\n", times))
	}
	return text.String()
}

func TestUnseenPassagesMeetTheTargets(t *testing.T) {
	count := loadCount(t)
	estimate, rule := deviations{}, deviations{}
	for _, passage := range passages(t) {
		tokens := actual(t, passage.text)
		estimate[passage.kind] = count(passage.text, defaultBudget)/tokens - 1
		rule[passage.kind] = ruleOfThumb(passage.text)/tokens - 1
		t.Logf("%-22s %+6.1f%%", passage.kind, 100*estimate[passage.kind])
	}
	t.Logf("estimate: %v; rule of thumb: %v", estimate, rule)
	require.GreaterOrEqual(t, len(estimate), 17)
	assert.True(t, estimate.meetTargets(), "%v", estimate)
	assert.False(t, rule.meetTargets(), "the passages are too easy: the rule of thumb has %v", rule)
}

func TestSamplingStaysCloseToTheFullCount(t *testing.T) {
	count := loadCount(t)
	text := mixedText(t, 25)
	full := count(text, everyByte)
	for cut := range 20 { // each length has its own windows
		assert.InEpsilon(t, full, count(text[cut:], defaultBudget), 0.12)
	}
}

func TestTheSmallestBudgetIsRightOnAverage(t *testing.T) {
	count := loadCount(t)
	text := mixedText(t, 4)
	sum := 0.0
	for cut := range 400 {
		sum += count(text[cut:], 32)
	}
	assert.InEpsilon(t, count(text, everyByte), sum/400, 0.05)
}

func TestWindowsFitTheBudgetAndMoveWithTheLength(t *testing.T) {
	count := loadCount(t)
	noticed := func(length int) (places []int) {
		spaces := strings.Repeat(" ", length)
		blank := count(spaces, 64)
		for i := range length {
			if count(spaces[:i]+"\x01"+spaces[i+1:], 64) != blank {
				places = append(places, i)
			}
		}
		return places
	}
	before, after := noticed(2000), noticed(2001)
	assert.InDelta(t, 64, len(before), 16)
	assert.Less(t, before[0], 500)
	assert.Greater(t, before[len(before)-1], 1500)
	kept := slices.DeleteFunc(after, func(place int) bool { return !slices.Contains(before, place) })
	assert.Less(t, len(kept), len(before)/2)
}

func TestPiecesAddUpToTheWhole(t *testing.T) {
	count := loadCount(t)
	text := mixedText(t, 2)
	sum := 0.0
	for piece := range slices.Chunk([]byte(text), 256) { // cuts through characters
		sum += count(string(piece), defaultBudget)
	}
	assert.InEpsilon(t, count(text, everyByte), sum, 0.02)
}

func hashedBytes() []byte {
	var data []byte
	for i := range 12 {
		digest := sha512.Sum512([]byte{byte(i)})
		data = append(data, digest[:]...)
	}
	return data
}

func TestBlobsAreCountedClosely(t *testing.T) {
	count := loadCount(t)
	for name, text := range map[string]string{
		"base64": base64.StdEncoding.EncodeToString(hashedBytes()),
		"hex":    hex.EncodeToString(hashedBytes()),
		"digits": new(big.Int).SetBytes(hashedBytes()).String(),
	} {
		assert.InEpsilon(t, actual(t, text), count(text, defaultBudget), 0.1, name)
	}
}

func TestRunsAndEmojiAreNeverGrosslyUnder(t *testing.T) {
	count := loadCount(t)
	units := []string{"\r\n", "👍🏽", "👨‍👩‍👧", "🇧🇷", "❤️", "🎉🔥😂🙏✨🚀"}
	for _, character := range "éßяЖωאاहকกあアㅋ한的哈猫龘𠀀😀🦩─…\u00a0\u200b" {
		units = append(units, string(character))
	}
	for character := range rune(128) {
		units = append(units, string(character))
	}
	for _, unit := range units {
		run := strings.Repeat(unit, 200)
		assert.Greater(t, count(run, defaultBudget)/actual(t, run), 0.6, "%q", unit)
	}
}

func TestShortStringsAreWithinTwoTokens(t *testing.T) {
	count := loadCount(t)
	assert.Zero(t, count("", defaultBudget))
	texts := []string{"a", " ", "7", "Hi", "user", "Thanks!", "get_weather", "你好", "Привет", "👍", "2 + 2 = ?"}
	for _, text := range texts {
		assert.GreaterOrEqual(t, count(text, defaultBudget), 1.0, text)
		assert.InDelta(t, actual(t, text), count(text, defaultBudget), 2, text)
	}
}

func TestAnyBytesAtAnyLengthGetACount(t *testing.T) {
	count := loadCount(t)
	data := string(hashedBytes())
	for _, budget := range []int{-1, 32, 33, 100, 255, defaultBudget} {
		for length := 1; length <= 320; length++ {
			tokens := count(data[length:2*length], budget)
			require.True(t, tokens >= 1 && tokens <= 3*float64(length), "%v for %d bytes", tokens, length)
		}
	}
}
