package fact

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// ErrCorrupt means that stored bytes are not an encoding of facts.
var ErrCorrupt = errors.New("stored facts are damaged")

// Encode appends facts to metadata, and their Content to content, in the layout that
// docs/architecture.md describes.
func Encode(metadata, content []byte, facts []*Fact) (_, _ []byte) {
	var clock int64
	previous := new(Fact).texts()
	metadata = binary.AppendUvarint(metadata, uint64(len(facts)))
	for _, f := range facts {
		metadata = append(metadata, byte(f.Kind), byte(f.Source), f.Confidence, f.Version)
		metadata = binary.AppendUvarint(metadata, uint64(f.Flags))
		texts := f.texts()
		numbers := f.numbers()
		var changed, present uint64
		for i, text := range &texts {
			if len(*text) != len(*previous[i]) || *text != "" && *text != *previous[i] {
				changed |= 1 << i
			}
		}
		for i, n := range &numbers {
			if *n != 0 {
				present |= 1 << i
			}
		}
		metadata = binary.AppendUvarint(binary.AppendUvarint(metadata, changed), present)
		for ; changed != 0; changed &= changed - 1 {
			metadata = appendText(metadata, *texts[bits.TrailingZeros64(changed)])
		}
		for ; present != 0; present &= present - 1 {
			i := bits.TrailingZeros64(present)
			n := *numbers[i]
			if i < timeFields {
				n -= clock // A time is stored as the difference from the one before it.
				clock += n
			}
			metadata = binary.AppendVarint(metadata, n)
		}
		for _, text := range f.Content.texts() {
			content = appendText(content, *text)
		}
		previous = texts
	}
	return metadata, content
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// smallestFact is the size of an encoded fact that says nothing new.
const smallestFact = 7

// Count is how many facts the metadata of one Encode holds, so that a slice can be sized for them.
func Count(metadata []byte) int {
	count, _ := binary.Uvarint(metadata)
	return int(min(count, uint64(len(metadata)/smallestFact)))
}

// Decode appends the facts of one Encode to facts. Their texts are parts of metadata
// and content. The latter may be left out.
func Decode(facts []Fact, metadata, content string) ([]Fact, error) {
	fields := decoder{text: metadata}
	long := decoder{text: content}
	var f Fact
	var clock int64
	var previous uint64 // The numbers that f has.
	texts := f.texts()
	numbers := f.numbers()
	for range fields.uvarint() {
		fixed := fields.take(4)
		flags := fields.uvarint()
		changed := fields.uvarint()
		present := fields.uvarint()
		if fields.bad || bits.Len64(changed) > len(texts) || bits.Len64(present) > len(numbers) {
			return nil, ErrCorrupt
		}
		f.Kind = Kind(fixed[0])
		f.Source = Source(fixed[1])
		f.Confidence = fixed[2]
		f.Version = fixed[3]
		f.Flags = Flags(flags)
		for ; changed != 0; changed &= changed - 1 {
			*texts[bits.TrailingZeros64(changed)] = fields.take(fields.uvarint())
		}
		for gone := previous &^ present; gone != 0; gone &= gone - 1 {
			*numbers[bits.TrailingZeros64(gone)] = 0
		}
		previous = present
		for ; present != 0; present &= present - 1 {
			i := bits.TrailingZeros64(present)
			n := numbers[i]
			zigzag := fields.uvarint()
			*n = int64(zigzag>>1) ^ -int64(zigzag&1)
			if i < timeFields {
				clock += *n
				*n = clock
			}
		}
		if len(content) > 0 {
			for _, text := range f.Content.texts() {
				*text = long.take(long.uvarint())
			}
		}
		if fields.bad || long.bad {
			return nil, ErrCorrupt
		}
		facts = append(facts, f)
	}
	if fields.bad || fields.at < len(metadata) {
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
