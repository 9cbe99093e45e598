package search

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/hmz/hmz/internal/jsonstring"
)

// A Filter is a Bloom filter of some texts, with one bit set for each run of four bytes that they have once
// they are folded. "refund" can be in them only if the bits of "refu", "efun" and "fund" are all set.
//
// Filters are stored, so the folding and the hash must not change. The length is a power of two.
type Filter []byte

const gramBytes = 4

// bitOf hashes the first gram of a text to one of 1<<(32-shift) bits.
func bitOf(folded []byte, shift int) uint32 {
	return binary.LittleEndian.Uint32(folded) * 0x9e3779b1 >> (shift & 31)
}

func shiftFor(filterBytes int) int { return 32 - bits.TrailingZeros(uint(8*filterBytes)) }

// filterBuffers are reused from one filter to the next.
type filterBuffers struct {
	folded []byte
	isSet  []byte // A byte for each bit, which is quicker to set.
}

var filterPool = sync.Pool{New: func() any { return new(filterBuffers) }}

// maxFilterBytes bounds a filter, which is otherwise from 3% to 6% of the size of its texts.
const maxFilterBytes = 256 << 10

// NewFilter makes the filter of texts that have about size bytes in all.
func NewFilter(texts iter.Seq[string], size int) Filter {
	length := min(1<<bits.Len(uint(size/32)), maxFilterBytes)
	filter := make(Filter, length, length+crc32.Size) // The store appends a checksum.
	b := filterPool.Get().(*filterBuffers)
	defer filterPool.Put(b)
	b.isSet = append(b.isSet[:0], make([]byte, 8*len(filter))...)

	for text := range texts {
		b.add(text)
		if hasEscapes(text) && strings.Contains(text, `\u`) { // A pattern is split at what other escapes stand for.
			b.add(jsonstring.Decode(text))
		}
	}
	for i := range filter {
		const gather = 0x0102040810204080 // Moves the lowest bit of each byte into the highest byte.
		filter[i] = byte(binary.LittleEndian.Uint64(b.isSet[8*i:]) * gather >> 56)
	}
	return filter
}

func (b *filterBuffers) add(text string) {
	b.folded = appendFolded(b.folded[:0], text)
	isSet := b.isSet
	shift := shiftFor(len(isSet) / 8)
	rest := b.folded
	for ; len(rest) >= 3+gramBytes; rest = rest[4:] {
		isSet[bitOf(rest, shift)] = 1
		isSet[bitOf(rest[1:], shift)] = 1
		isSet[bitOf(rest[2:], shift)] = 1
		isSet[bitOf(rest[3:], shift)] = 1
	}
	for ; len(rest) >= gramBytes; rest = rest[1:] {
		isSet[bitOf(rest, shift)] = 1
	}
}

// Passes is false only if none of a filter's texts matches. An empty filter rules out nothing.
func (p *Pattern) Passes(filter Filter) bool {
	if len(filter) == 0 {
		return true
	}
	for _, need := range p.needs {
		if !slices.ContainsFunc(need, filter.mayHold) {
			return false
		}
	}
	return true
}

// hasShortEscape reports whether JSON can write a character as a backslash and one more.
func hasShortEscape(r rune) bool { return r < ' ' || r == '"' || r == '\\' || r == '/' }

func (f Filter) mayHold(folded string) bool {
	shift := shiftFor(len(f))
	for stretch := range strings.FieldsFuncSeq(folded, hasShortEscape) {
		for rest := []byte(stretch); len(rest) >= gramBytes; rest = rest[1:] {
			bit := bitOf(rest, shift)
			if f[bit/8]&(1<<(bit%8)) == 0 {
				return false
			}
		}
	}
	return true
}
