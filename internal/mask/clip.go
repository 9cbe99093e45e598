package mask

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// How many bytes of a text hmz keeps, half of them from each end.
const (
	MaxProse    = 1 << 20  // Of a prompt, or of a block of an answer or of reasoning.
	MaxToolText = 64 << 10 // Of a tool's input or output.
)

// The mark of a gap is the number of its bytes between these. It needs no escapes in JSON.
const (
	gapBegins = " … ["
	gapEnds   = " bytes left out] … "
)

// gapRoom is how far a text may exceed its size, so that one which was clipped is not clipped again.
const gapRoom = 64

// Clip masks text and, if it is longer than size, keeps at least size/2 bytes of each end, with
// a mark of how much is missing between them. All of the text is masked first, since what shows
// that something is a secret may lie in the gap.
func Clip(text string, size int) string {
	fits := len(text) <= size
	text = Text(text)
	if fits || len(text) <= size+gapRoom {
		return text
	}
	from := characterAt(text, size/2+utf8.UTFMax-1)
	to := characterAt(text, len(text)-size/2)
	return withGap(text[:from], originalSize(text[from:to]), text[to:])
}

// edge is the longest secret, such as a private key, that Ends allows for at a cut.
const edge = 16 << 10

// Ends is for a text too long to hold, of which only the start and the end were kept. It masks
// each, and drops what is next to the gap: a secret that was cut there cannot be recognised.
func Ends(start string, missing int, end string) string {
	start = Text(start)
	end = Text(end)
	from := characterAt(start, max(len(start)-edge, 0))
	to := characterAt(end, min(edge, len(end)))
	return withGap(start[:from], len(start)-from+missing+to, end[to:])
}

func withGap(start string, missing int, end string) string {
	return start + gapBegins + strconv.Itoa(missing) + gapEnds + end
}

// characterAt is where the character begins that holds a byte.
func characterAt(text string, at int) int {
	for i := at; i >= 0 && i > at-utf8.UTFMax && i < len(text); i-- {
		if utf8.RuneStart(text[i]) {
			return i
		}
	}
	return at
}

// originalSize is the size that a text had before a gap, if it has one, was cut in it.
func originalSize(text string) int {
	before, _, hasGap := strings.Cut(text, gapEnds)
	at := strings.LastIndex(before[max(len(before)-gapRoom, 0):], gapBegins)
	if !hasGap || at < 0 {
		return len(text)
	}
	digits := before[max(len(before)-gapRoom, 0)+at+len(gapBegins):]
	missing, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return len(text)
	}
	return len(text) - len(gapBegins+digits+gapEnds) + int(missing)
}
