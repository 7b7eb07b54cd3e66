package main

import "strings"

// The model's weights stand in one list: one for each pair of byte classes, then one for each bucket that three
// bytes hash to, then one for each UTF-8 lead byte, for a character that repeats the one before it.
// text_tokens.lua reads them in the same way, and checkAgreement holds the two together.
const (
	buckets    = 8191
	hashFactor = 263
)

var (
	rowOf, rows       = numberClasses(leadingClass)
	columnOf, columns = numberClasses(trailingClass)

	firstBucket  = rows * columns
	firstRepeat  = firstBucket + buckets
	featureCount = firstRepeat + 0xf0 - 0xc0
)

// asciiClass names the class of a byte by one of its members.
func asciiClass(b byte) byte {
	if b < ' ' && !strings.ContainsRune("\t\n\r", rune(b)) || b == 0x7f {
		return 0
	}
	for _, class := range []string{
		"0123456789", "AEIOUY", "BCDFGHJKLMNPQRSTVWXZ", "\n\r", "([{<", ")]}>", "!?;", "=+*|&%^~", "#$@\\`",
	} {
		if strings.IndexByte(class, b) >= 0 {
			return class[0]
		}
	}
	return b
}

// leadingClass and trailingClass keep apart each UTF-8 lead byte and each byte that can follow it, because together
// they name the script. The other way round, a coarse class is enough.
func leadingClass(b byte) byte {
	switch {
	case b < 0x80:
		return asciiClass(b)
	case b < 0xc0:
		return b &^ 7
	case b < 0xc2 || b > 0xf0:
		return 0xff
	}
	return b
}

func trailingClass(b byte) byte {
	switch {
	case b < 0x80:
		return asciiClass(b)
	case b < 0xc0:
		return b
	case b < 0xe0:
		return b &^ 3
	case b < 0xe4:
		return b
	}
	return min(b&^3, 0xf0)
}

func numberClasses(classOf func(byte) byte) (numbers [256]int, count int) {
	seen := map[byte]int{}
	for b := range numbers {
		class := classOf(byte(b))
		if _, ok := seen[class]; !ok {
			seen[class] = len(seen)
		}
		numbers[b] = seen[class]
	}
	return numbers, len(seen)
}

// features counts how often text uses each weight. A text starts as if after line breaks.
func features(text string) map[int]float64 {
	uses := map[int]float64{}
	a, b, c := int('\n'), int('\n'), int('\n')
	for i := range len(text) {
		d := int(text[i])
		uses[rowOf[c]*columns+columnOf[d]]++
		uses[firstBucket+((b*hashFactor+c)*hashFactor+d)%buckets]++
		if c >= 0xc0 && c < 0xe0 && d == b {
			uses[firstRepeat+c-0xc0]++
		}
		if b >= 0xe0 && b < 0xf0 && d == a {
			uses[firstRepeat+b-0xc0]++
		}
		a, b, c = b, c, d
	}
	return uses
}
