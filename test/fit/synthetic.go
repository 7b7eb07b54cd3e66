package main

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"unicode"
)

// syntheticSamples makes what prompts hold and documentation lacks. Without it, the weights for these bytes would be
// left to chance.
func syntheticSamples() []sample {
	random := rand.New(rand.NewPCG(2, 2))
	noise := func(size int) []byte {
		data := make([]byte, size)
		for i := range data {
			data[i] = byte(random.UintN(256))
		}
		return data
	}
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	between := func(low, high rune) string { return string(low + random.Int32N(high-low+1)) }
	number := func() string { return fmt.Sprint(random.Int64N(10 << random.IntN(30))) }

	var samples []sample
	add := func(kind string, size int, next func() string) {
		var text strings.Builder
		for text.Len() < size {
			text.WriteString(next())
		}
		samples = append(samples, sample{"synthetic", kind, text.String()})
	}
	add("base64", 60_000, func() string { return base64.StdEncoding.EncodeToString(noise(30)) })
	add("hex", 20_000, func() string { return hex.EncodeToString(noise(32)) })
	add("upper-case hex", 10_000, func() string { return fmt.Sprintf("%X", noise(32)) })
	add("UUIDs", 10_000, func() string {
		return fmt.Sprintf("%x-%x-%x-%x-%x\n", noise(4), noise(2), noise(2), noise(2), noise(6))
	})
	add("digits", 20_000, number)
	add("numbers", 40_000, func() string { return number() + pick(",", ", ", " ", ".", "\n", "-", ":", "\t", " | ") })
	add("records", 30_000, func() string {
		return fmt.Sprintf(`{"id":%s,"%s":%.2f,"%s":"20%02d-%02d-%02d"},`, number(), pick("price", "score", "total"),
			random.Float64()*500, pick("date", "created_at", "due"), random.IntN(30), random.IntN(12), random.IntN(28))
	})
	add("random letters", 15_000, func() string { return between('a', 'z') })
	add("random ASCII", 20_000, func() string { return between(0, 127) })
	add("emoji", 20_000, func() string {
		return pick("", "", " ") + pick(between(0x1f600, 0x1f64f), between(0x1f300, 0x1f5ff), between(0x1f900, 0x1f9ff))
	})
	favourites := strings.Fields("😀 😁 😂 🤣 😊 😍 😘 😉 😅 😭 😎 🤔 🙂 👍 👌 👏 👇 👉 🙏 💪 🔥 🎉 💕 💯 🚀 ❤️ ✅ ✨ ⭐ ⚠️")
	add("common emoji", 20_000, func() string { return pick("", " ", " ", "! ", "\n") + pick(favourites...) })
	add("symbols", 15_000, func() string { return pick("", " ") + between(0x2190, 0x27bf) })
	add("rare Han", 15_000, func() string { return between(0x4e00, 0x9fff) })
	add("rare characters", 40_000, func() string {
		return pick(between(0x250, 0x36f), between(0x700, 0x8ff), between(0x1380, 0x177f), between(0x1800, 0x1dff),
			between(0x2800, 0x2fff), between(0x3400, 0x4dbf), between(0xa000, 0xabff), between(0xe000, 0xfaff),
			between(0x10000, 0x1efff), between(0x20000, 0x2ffff), between(0xe0000, 0xe01ef))
	})
	return append(samples, repeatedCharacters()...)
}

// repeatedCharacters covers every character below U+0100, the scripts and symbols up to kana, and some Han and
// Hangul. Most runs are short, so that they do not outweigh real text in the same script.
func repeatedCharacters() []sample {
	var samples []sample
	add := func(unit string, times int) {
		samples = append(samples, sample{"synthetic", "repeated", strings.Repeat(unit, times)})
	}
	for character := range rune(0xd800) {
		switch {
		case character < 0x100:
			add(string(character), 256)
		case unicode.IsMark(character): // left out: runs of marks would make every combining accent look dear
		case unicode.IsGraphic(character) && (character < 0x3200 || character%29 == 0):
			add(string(character), 24)
		}
	}
	for unit := range strings.SplitSeq("\r\n| \n| \t|. |- |—|…|•|─|═|█|\u200b|\u3000|。", "|") {
		add(unit, 64)
	}
	return samples
}
