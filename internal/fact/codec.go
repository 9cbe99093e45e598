package fact

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math/bits"
	"strings"
)

// ErrCorrupt means that stored bytes are not an encoding of facts.
var ErrCorrupt = errors.New("stored facts are damaged")

// layout2 begins the metadata since format 2. That of format 1 begins with the number of its
// facts, and if that is zero nothing follows. The layouts differ only in the content: format 1
// has three texts for each fact, and format 2 a mask and the texts that it names.
const layout2 = "\x00\x02"

// contentOfFormat1 is the mask that format 1 implies.
const contentOfFormat1 = 0b111

// Encode appends facts to metadata, and their Content to content, in the layout that
// docs/architecture.md describes.
func Encode(metadata, content []byte, facts []*Fact) (_, _ []byte) {
	var clock int64
	var unknownBefore uint64 // The unknown texts of the previous fact.
	previous := new(Fact).texts()
	metadata = append(metadata, layout2...)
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

		var unknown Unknown
		changed |= unknownBefore
		unknownBefore = 0
		if f.Unknown != nil {
			unknown = *f.Unknown
			unknownBefore = positions(unknown.Texts)
			changed |= unknownBefore
			present |= positions(unknown.Numbers)
		}

		metadata = binary.AppendUvarint(binary.AppendUvarint(metadata, changed), present)
		for ; changed != 0; changed &= changed - 1 {
			if i := bits.TrailingZeros64(changed); i < knownTexts {
				metadata = appendText(metadata, *texts[i])
			} else {
				metadata = appendText(metadata, unknown.Texts[i])
			}
		}
		for ; present != 0; present &= present - 1 {
			var n int64
			switch i := bits.TrailingZeros64(present); {
			case i < timeFields:
				n = *numbers[i] - clock // A time is stored as the difference from the one before it.
				clock += n
			case i < knownNumbers:
				n = *numbers[i]
			default:
				n = unknown.Numbers[i]
			}
			metadata = binary.AppendVarint(metadata, n)
		}
		content = appendContent(content, &f.Content, unknown.Content)
		previous = texts
	}
	return metadata, content
}

func appendContent(b []byte, content *Content, unknown map[int]string) []byte {
	texts := content.texts()
	var present uint64
	if unknown != nil {
		present = positions(unknown)
	}
	for i, text := range &texts {
		if *text != "" {
			present |= 1 << i
		}
	}

	b = binary.AppendUvarint(b, present)
	for ; present != 0; present &= present - 1 {
		if i := bits.TrailingZeros64(present); i < knownContent {
			b = appendText(b, *texts[i])
		} else {
			b = appendText(b, unknown[i])
		}
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// smallestFact is the size of an encoded fact that says nothing new.
const smallestFact = 7

// Count is how many facts the metadata of one Encode holds, so that a slice can be sized for them.
func Count(metadata []byte) int {
	count, _ := binary.Uvarint(bytes.TrimPrefix(metadata, []byte(layout2)))
	return int(min(count, uint64(len(metadata)/smallestFact)))
}

// Decode appends the facts of one Encode, of this or any other version, to facts. Their texts
// are parts of metadata and content. The latter may be left out.
func Decode(facts []Fact, metadata, content string) ([]Fact, error) {
	metadata, isLayout2 := strings.CutPrefix(metadata, layout2)
	fields := decoder{text: metadata}
	long := decoder{text: content}
	var f Fact
	var unknown Unknown
	var clock int64
	var previous uint64 // The known numbers that f has.
	texts := f.texts()
	numbers := f.numbers()
	for range fields.uvarint() {
		fixed := fields.take(4)
		flags := fields.uvarint()
		changed := fields.uvarint()
		present := fields.uvarint()
		if fields.bad {
			return nil, ErrCorrupt
		}
		f.Kind = Kind(fixed[0])
		f.Source = Source(fixed[1])
		f.Confidence = fixed[2]
		f.Version = fixed[3]
		f.Flags = Flags(flags)
		for ; changed != 0; changed &= changed - 1 {
			text := fields.take(fields.uvarint())
			if i := bits.TrailingZeros64(changed); i < knownTexts {
				*texts[i] = text
			} else {
				unknown.Texts = put(unknown.Texts, i, text)
			}
		}
		for gone := previous &^ present; gone != 0; gone &= gone - 1 {
			*numbers[bits.TrailingZeros64(gone)] = 0
		}
		previous = present & (1<<knownNumbers - 1)
		for ; present != 0; present &= present - 1 {
			zigzag := fields.uvarint()
			n := int64(zigzag>>1) ^ -int64(zigzag&1)
			switch i := bits.TrailingZeros64(present); {
			case i < timeFields:
				clock += n
				*numbers[i] = clock
			case i < knownNumbers:
				*numbers[i] = n
			default:
				unknown.Numbers = put(unknown.Numbers, i, n)
			}
		}
		if len(content) > 0 {
			mask := uint64(contentOfFormat1)
			if isLayout2 {
				mask = long.uvarint()
			}
			unknown.Content = long.content(&f.Content, mask)
		}
		if fields.bad || long.bad {
			return nil, ErrCorrupt
		}

		facts = append(facts, f)
		if len(unknown.Texts)+len(unknown.Numbers)+len(unknown.Content) > 0 {
			facts[len(facts)-1].Unknown = new(unknown)
			unknown = Unknown{Texts: maps.Clone(unknown.Texts)} // Only texts carry over to the next fact.
		}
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

// content reads the texts that a mask names, and returns those that Content has no field for.
func (d *decoder) content(into *Content, mask uint64) (unknown map[int]string) {
	*into = Content{}
	texts := into.texts()
	for ; mask != 0; mask &= mask - 1 {
		text := d.take(d.uvarint())
		if i := bits.TrailingZeros64(mask); i < knownContent {
			*texts[i] = text
		} else {
			unknown = put(unknown, i, text)
		}
	}
	return unknown
}
