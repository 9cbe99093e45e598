package search

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// A mark is a string to look for in many bytes. One of ASCII is found in any case.
type mark struct {
	text          string
	first, second int // The places of its two rarest bytes.
}

// byFrequency is the commonest bytes of code and prose, the most common first.
const byFrequency = " etrsinaolcdu.mp,f()hgb:_-y0v1w2k34x"

func newMark(text string) mark {
	places := make([]int, len(text))
	for i := range places {
		places[i] = i
	}
	rarity := func(place int) int { return strings.IndexByte(byFrequency+text[place:place+1], text[place]) }
	slices.SortStableFunc(places, func(a, b int) int { return rarity(b) - rarity(a) })
	return mark{text: text, first: places[0], second: places[min(1, len(places)-1)]}
}

// caseless keeps the bits of each byte that the cases of an ASCII letter share.
const caseless = ones * 0x5f

// isIn is where a search spends its time. It tests 32 places at a time for the mark's two rarest
// bytes, and compares the rest only where both may be.
func (m mark) isIn(text string) bool {
	if m.text[0] >= utf8.RuneSelf {
		return strings.Contains(text, m.text)
	}
	places := len(text) - len(m.text) + 1
	if places <= 0 {
		return false
	}
	first := ones * uint64(m.text[m.first])
	second := ones * uint64(m.text[m.second])
	a := text[m.first:][:places]
	b := text[m.second:][:places]
	// misses has the high bit of each byte set, but at the places where both may be.
	misses := func(a, b string) uint64 { return (wordOf(a)^first|(wordOf(b)^second))&caseless + ones*0x7f }
	at := 0
	for ; at <= places-32; at += 32 {
		x := a[at : at+32]
		y := b[at : at+32]
		if misses(x, y)&misses(x[8:], y[8:])&misses(x[16:], y[16:])&misses(x[24:], y[24:])&highBits == highBits {
			continue
		}
		for word := 0; word < 32; word += 8 {
			for found := ^misses(x[word:], y[word:]) & highBits; found != 0; found &= found - 1 {
				if m.begins(text[at+word+bits.TrailingZeros64(found)/8:]) {
					return true
				}
			}
		}
	}
	for ; at < places; at++ {
		if m.begins(text[at:]) {
			return true
		}
	}
	return false
}

// begins may also take one sign for another, which a screen can afford.
func (m mark) begins(text string) bool {
	for i := range len(m.text) {
		if text[i]|0x20 != m.text[i]|0x20 {
			return false
		}
	}
	return true
}

func wordOf(text string) uint64 { return binary.LittleEndian.Uint64([]byte(text[:8])) }
