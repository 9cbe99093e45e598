package fact

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// ErrCorrupt means that stored bytes are not an encoding of facts.
var ErrCorrupt = errors.New("stored facts are damaged")

// Encode appends facts to heads, and their bodies to bodies, in the layout that
// docs/architecture.md describes.
func Encode(heads, bodies []byte, facts []*Fact) (_, _ []byte) {
	var clock int64
	before := new(Fact).texts()
	heads = binary.AppendUvarint(heads, uint64(len(facts)))
	for _, f := range facts {
		heads = append(heads, byte(f.Kind), byte(f.Source), f.Confidence, f.Version)
		heads = binary.AppendUvarint(heads, uint64(f.Flags))
		texts := f.texts()
		numbers := f.numbers()
		var changed, present uint64
		for i, text := range &texts {
			if len(*text) != len(*before[i]) || *text != "" && *text != *before[i] {
				changed |= 1 << i
			}
		}
		for i, n := range &numbers {
			if *n != 0 {
				present |= 1 << i
			}
		}
		heads = binary.AppendUvarint(binary.AppendUvarint(heads, changed), present)
		for ; changed != 0; changed &= changed - 1 {
			heads = appendText(heads, *texts[bits.TrailingZeros64(changed)])
		}
		for ; present != 0; present &= present - 1 {
			i := bits.TrailingZeros64(present)
			n := *numbers[i]
			if i < timeFields {
				n, clock = n-clock, n
			}
			heads = binary.AppendVarint(heads, n)
		}
		for _, text := range f.Content.texts() {
			bodies = appendText(bodies, *text)
		}
		before = texts
	}
	return heads, bodies
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// smallestHead is the size of an encoded fact that says nothing new.
const smallestHead = 7

// Count is how many facts the heads of one Encode hold, so that room can be made for them.
func Count(heads []byte) int {
	count, _ := binary.Uvarint(heads)
	return int(min(count, uint64(len(heads)/smallestHead)))
}

// Decode appends the facts of one Encode to facts. Their texts are parts of heads
// and bodies. The latter may be left out.
func Decode(facts []Fact, heads, bodies string) ([]Fact, error) {
	head := decoder{text: heads}
	body := decoder{text: bodies}
	var f Fact
	var clock int64
	var before uint64 // The numbers that f has.
	texts := f.texts()
	numbers := f.numbers()
	for range head.uvarint() {
		fixed := head.take(4)
		flags := head.uvarint()
		changed := head.uvarint()
		present := head.uvarint()
		if head.bad || bits.Len64(changed) > len(texts) || bits.Len64(present) > len(numbers) {
			return nil, ErrCorrupt
		}
		f.Kind = Kind(fixed[0])
		f.Source = Source(fixed[1])
		f.Confidence = fixed[2]
		f.Version = fixed[3]
		f.Flags = Flags(flags)
		for ; changed != 0; changed &= changed - 1 {
			*texts[bits.TrailingZeros64(changed)] = head.take(head.uvarint())
		}
		for gone := before &^ present; gone != 0; gone &= gone - 1 {
			*numbers[bits.TrailingZeros64(gone)] = 0
		}
		for before = present; present != 0; present &= present - 1 {
			i := bits.TrailingZeros64(present)
			n := numbers[i]
			zigzag := head.uvarint()
			*n = int64(zigzag>>1) ^ -int64(zigzag&1)
			if i < timeFields {
				clock += *n
				*n = clock
			}
		}
		if len(bodies) > 0 {
			for _, text := range f.Content.texts() {
				*text = body.take(body.uvarint())
			}
		}
		if head.bad || body.bad {
			return nil, ErrCorrupt
		}
		facts = append(facts, f)
	}
	if head.bad || head.at < len(heads) {
		return nil, ErrCorrupt
	}
	return facts, nil
}

type decoder struct {
	text string
	at   int
	bad  bool
}

func (d *decoder) uvarint() uint64 {
	if d.at < len(d.text) && d.text[d.at] < 0x80 {
		d.at++
		return uint64(d.text[d.at-1])
	}
	n, size := binary.Uvarint([]byte(d.text[d.at:min(d.at+binary.MaxVarintLen64, len(d.text))]))
	if size <= 0 {
		d.bad = true
		return 0
	}
	d.at += size
	return n
}

func (d *decoder) take(n uint64) string {
	if n > uint64(len(d.text)-d.at) {
		d.bad = true
		return ""
	}
	d.at += int(n)
	return d.text[d.at-int(n) : d.at]
}
