package fact

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// A PartKind says what a ResponsePart is. The values are stored: only append.
type PartKind uint8

// The kinds of part. The role of all is the model's: prompts are in turns, and results in tool calls.
const (
	TextPart PartKind = iota + 1
	ReasoningPart
	CallPart // It marks where the model called a tool. Its Text is the key of that call.
)

// A ResponsePart is one block of a model's response.
type ResponsePart struct {
	Kind PartKind
	// Place orders the parts of a response that is reported piece by piece, in several facts.
	// It is zero where one fact lists the whole response so far.
	Place uint64
	// Numbered says that the Place is the block's own, and so the same in every report of it.
	// Otherwise it is only the place of this report, such as its line in a file.
	Numbered bool
	Text     string
}

// Parts is an encoded list of parts, which keeps a Fact comparable. Each is a byte for its kind,
// a byte that is 1 if it is numbered, its place, and its text.
type Parts string

// NewParts encodes a list.
func NewParts(list []ResponsePart) Parts {
	var head [2 + 2*binary.MaxVarintLen64]byte
	size := 0
	for _, p := range list {
		size += len(head) + len(p.Text)
	}

	var encoded strings.Builder
	encoded.Grow(size)
	for _, p := range list {
		b := append(head[:0], byte(p.Kind), 0)
		if p.Numbered {
			b[1] = 1
		}
		b = binary.AppendUvarint(b, p.Place)
		b = binary.AppendUvarint(b, uint64(len(p.Text)))
		encoded.Write(b)
		encoded.WriteString(p.Text)
	}
	return Parts(encoded.String())
}

// all yields the parts, those of unknown kinds too, up to any damage.
func (p Parts) all(yield func(ResponsePart) bool) {
	d := decoder{text: string(p)}
	for d.at < len(d.text) {
		fixed := d.take(2)
		place := d.uvarint()
		text := d.take(d.uvarint())
		if d.bad || !yield(ResponsePart{Kind: PartKind(fixed[0]), Numbered: fixed[1]&1 != 0, Place: place, Text: text}) {
			return
		}
	}
}

// Response lists the parts of a merged request, in order, each once.
//
// Some sources give only a response's joined text or reasoning. That takes the place of the
// listed parts of its kind if it says more than they do.
func (f *Fact) Response() []ResponsePart {
	parts := slices.Collect(f.Content.Parts.all)
	parts = slices.DeleteFunc(parts, func(p ResponsePart) bool { return p.Kind > CallPart })
	parts = withJoined(parts, ReasoningPart, f.Content.Reasoning)
	if f.Is(Failed) { // Its Output is the error.
		return parts
	}
	return withJoined(parts, TextPart, f.Content.Output)
}

func withJoined(parts []ResponsePart, kind PartKind, joined string) []ResponsePart {
	if joined == "" {
		return parts
	}
	isOfKind := func(p ResponsePart) bool { return p.Kind == kind }
	listed := 0
	for _, p := range parts {
		if isOfKind(p) {
			listed += substance(p.Text)
		}
	}
	if listed > 0 && listed >= substance(joined) {
		return parts
	}

	parts = slices.DeleteFunc(parts, isOfKind)
	at := 0
	for at < len(parts) && parts[at].Kind == ReasoningPart {
		at++
	}
	return slices.Insert(parts, at, ResponsePart{Kind: kind, Text: joined})
}

// substance measures a text without the white space that sources put between its blocks.
func substance(text string) int {
	return len(text) - strings.Count(text, " ") - strings.Count(text, "\n")
}

// mergeParts gives each part of a response once, whatever the order of the facts and their repeats.
//
// The pieces, from all the facts, make one account of the response. Each whole list is another:
// a snapshot, or the report of a source that may divide the text differently. Accounts are never
// mixed. The one that says most is taken, and of equals the one with most parts.
func mergeParts(facts []*Fact) Parts {
	var best Parts
	var pieces []ResponsePart
	for _, f := range facts {
		if f.Content.Parts == "" {
			continue
		}
		list := slices.Collect(f.Content.Parts.all)
		if len(list) > 0 && list[0].Place != 0 {
			pieces = append(pieces, list...)
		} else {
			best = fuller(best, f.Content.Parts)
		}
	}
	if pieces == nil {
		return best
	}
	return fuller(best, NewParts(withoutRepeats(pieces)))
}

func fuller(a, b Parts) Parts {
	if a == "" {
		return b
	}
	sizeOfA, partsOfA := a.measure()
	sizeOfB, partsOfB := b.measure()
	if cmp.Or(cmp.Compare(sizeOfA, sizeOfB), cmp.Compare(partsOfA, partsOfB), cmp.Compare(a, b)) < 0 {
		return b
	}
	return a
}

func (p Parts) measure() (size, count int) {
	for part := range p.all {
		count++
		if part.Kind != CallPart {
			size += substance(part.Text)
		}
	}
	return size, count
}

// withoutRepeats orders pieces, and keeps the longest report of each.
//
// Pieces that are not numbered are known by their text: one that was seen before is a repeat,
// and one that continues the piece before it is a later snapshot of that. For example the lines
// "I will", "I will look.", "I will look." and "Done." are two parts.
func withoutRepeats(pieces []ResponsePart) (kept []ResponsePart) {
	slices.SortFunc(pieces, func(a, b ResponsePart) int {
		c := cmp.Or(
			cmp.Compare(a.Place, b.Place),
			cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(len(b.Text), len(a.Text)),
			strings.Compare(a.Text, b.Text),
		)
		if c != 0 || a.Numbered == b.Numbered {
			return c
		} else if a.Numbered {
			return -1
		}
		return 1
	})

	seen := map[ResponsePart]bool{}
	for _, p := range pieces {
		var last ResponsePart
		if len(kept) > 0 {
			last = kept[len(kept)-1]
		}
		words := ResponsePart{Kind: p.Kind, Text: p.Text}
		switch {
		case p.Numbered && p.Place == last.Place && p.Kind == last.Kind:
		case p.Numbered:
			kept = append(kept, p)
		case seen[words]:
		case len(kept) > 0 && p.Kind == last.Kind && p.Kind != CallPart && strings.HasPrefix(p.Text, last.Text):
			kept[len(kept)-1].Text = p.Text
		default:
			kept = append(kept, p)
		}
		seen[words] = true
	}
	return kept
}
