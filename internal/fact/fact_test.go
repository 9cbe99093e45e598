package fact

import (
	"errors"
	"flag"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line, parsed later, may give another.
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// rivals draws facts from so few values that they often tie.
var rivals = rapid.Custom(func(t *rapid.T) Fact {
	f := Fact{
		Kind: Kind(rapid.IntRange(3, 5).Draw(t, "kind")), Source: 1 << rapid.IntRange(0, 2).Draw(t, "source"),
		Confidence: rapid.Uint8Max(2).Draw(t, "rank"), Version: rapid.Uint8Max(1).Draw(t, "version"), Flags: Flags(rapid.Uint8Max(31).Draw(t, "flags")),
	}
	texts := f.texts()
	content := f.Content.texts()
	for _, text := range append(texts[:], content[:]...) {
		*text = rapid.SampledFrom([]string{"", "", "a", "b", "cc"}).Draw(t, "text")
	}
	f.Content.Parts = NewParts(responses.Draw(t, "parts"))
	for _, n := range f.numbers() {
		*n = rapid.Int64Range(0, 2).Draw(t, "number")
	}
	return f
})

// responses draws a whole response or some of its pieces.
var responses = rapid.Custom(func(t *rapid.T) (parts []ResponsePart) {
	place := rapid.Uint64Max(3).Draw(t, "place")
	for i := range rapid.Uint64Max(2).Draw(t, "count") {
		parts = append(parts, ResponsePart{
			Kind: PartKind(rapid.IntRange(1, 4).Draw(t, "kind")), Place: place + i*min(place, 1),
			Numbered: rapid.Bool().Draw(t, "numbered"), Text: rapid.SampledFrom([]string{"a", "ab", "b", "a b"}).Draw(t, "text"),
		})
	}
	return parts
})

// anyFacts draws facts as any later version may write them.
var anyFacts = rapid.Custom(func(t *rapid.T) Fact {
	f := rapid.Make[Fact]().Draw(t, "fact")
	text := rapid.SampledFrom([]string{"x", "yy"})
	f.Unknown = unknownOf(
		rapid.MapOfN(rapid.IntRange(knownTexts, 63), text, 0, 2).Draw(t, "texts"),
		rapid.MapOfN(rapid.IntRange(knownNumbers, 63), rapid.Int64Max(-1), 0, 2).Draw(t, "numbers"),
		rapid.MapOfN(rapid.IntRange(knownContent, 63), text, 0, 2).Draw(t, "content"),
	)
	return f
})

// unknownOf is nil if there are no such fields, as Decode gives it.
func unknownOf(texts map[int]string, numbers map[int]int64, content map[int]string) *Unknown {
	if len(texts)+len(numbers)+len(content) == 0 {
		return nil
	}
	return &Unknown{Texts: texts, Numbers: numbers, Content: content}
}

func pointers(facts []Fact) (all []*Fact) {
	for i := range facts {
		all = append(all, &facts[i])
	}
	return all
}

func TestEveryFieldSurvivesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts := rapid.SliceOfN(rapid.OneOf(anyFacts, rivals), 0, 5).Draw(t, "facts")
		metadata, content := Encode(nil, nil, pointers(facts))
		got, err := Decode(nil, string(metadata), string(content))
		if diff := cmp.Diff(facts, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		got, err = Decode(nil, string(metadata), "")
		for i := range facts {
			facts[i].Content = Content{}
			if u := facts[i].Unknown; u != nil {
				facts[i].Unknown = unknownOf(u.Texts, u.Numbers, nil)
			}
			if err != nil || !cmp.Equal(got[i], facts[i], cmpopts.EquateEmpty()) {
				t.Fatalf("without content: got %+v, %v", got, err)
			}
		}
	})
}

func TestTruncatedEncodingIsCorrupt(t *testing.T) {
	metadata, content := Encode(nil, nil, []*Fact{{Kind: Tool, Key: "call", Start: 5, Content: Content{Input: "ls"}}})
	for size := len(layout2); size < len(metadata); size++ {
		if _, err := Decode(nil, string(metadata[:size]), string(content)); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%d of %d bytes: %v", size, len(metadata), err)
		}
	}
	if _, err := Decode(nil, string(metadata), string(content[:2])); !errors.Is(err, ErrCorrupt) {
		t.Errorf("short content: %v", err)
	}
}

func TestANumberOfMoreThan64BitsIsCorrupt(t *testing.T) {
	metadata, _ := Encode(nil, nil, []*Fact{{Kind: Tool, Window: math.MinInt64}})
	metadata[len(metadata)-1]++ // The tenth byte has room for one bit.
	if _, err := Decode(nil, string(metadata), ""); !errors.Is(err, ErrCorrupt) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	metadata, content := Encode(nil, nil, []*Fact{{Kind: Turn, Key: "a", Start: 1e18, Content: Content{Input: "hi"}}, {Kind: Request, Cost: 7}})
	f.Add(metadata, content)
	f.Add(metadata[:len(metadata)/2], content[:1])
	f.Add([]byte{1, 1, 1, 1, 0, 1, 0, 0xff, 0xff, 0xff, 0xff, 0x7f}, []byte{})
	f.Fuzz(func(t *testing.T, metadata, content []byte) {
		facts, err := Decode(nil, string(metadata), string(content))
		if err != nil {
			return
		}
		metadata, content = Encode(nil, nil, pointers(facts))
		if again, err := Decode(nil, string(metadata), string(content)); err != nil || !cmp.Equal(again, facts, cmpopts.EquateEmpty()) {
			t.Fatalf("encoded again: %v", err)
		}
	})
}

func TestMergeDependsOnlyOnTheSetOfFacts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts := rapid.SliceOfN(rivals, 1, 5).Draw(t, "facts")
		repeated := slices.Concat(facts, rapid.SliceOfN(rapid.SampledFrom(facts), 0, 5).Draw(t, "repeats"))
		shuffled := rapid.Permutation(repeated).Draw(t, "order")
		if diff := cmp.Diff(Merge(pointers(facts)), Merge(pointers(shuffled))); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestMerge(t *testing.T) {
	used := func(rank uint8, t model.Tokens) Fact { return Fact{Confidence: rank, Flags: HasUsage, Tokens: t} }
	for name, c := range map[string]struct{ a, b, want Fact }{
		"a better rank wins, and the worse fills gaps": {
			Fact{Confidence: Measured, Name: "x", Start: 5}, Fact{Name: "y", Title: "t", Start: 1}, Fact{Confidence: Measured, Name: "x", Title: "t", Start: 5},
		},
		"a rank spans from first start to last end": {Fact{Start: 1, End: 2}, Fact{Start: 3, End: 4}, Fact{Start: 1, End: 4}},
		"failure wins":                 {Fact{Confidence: Measured}, Fact{Flags: Failed}, Fact{Confidence: Measured, Flags: Failed}},
		"one sure source ends a doubt": {Fact{Flags: Provisional | NoStableID}, Fact{Flags: NoStableID}, Fact{Flags: NoStableID}},
		"the largest snapshot counts":  {used(0, model.Tokens{Output: 9}), used(0, model.Tokens{Output: 159}), used(0, model.Tokens{Output: 159})},
		"the count that knows the cache is taken": {
			used(0, model.Tokens{Input: 100}), used(0, model.Tokens{Input: 10, CacheRead: 90}), used(0, model.Tokens{Input: 10, CacheRead: 90}),
		},
		"parts come from any source": {
			used(Measured, model.Tokens{CacheWrite: 9}), used(0, model.Tokens{CacheWrite: 9, CacheWrite1h: 4}), used(Measured, model.Tokens{CacheWrite: 9, CacheWrite1h: 4}),
		},
		"a newer parser replaces what it said": {
			Fact{Reader: "a", Version: 1, Flags: Failed, Name: "old"}, Fact{Reader: "a", Version: 2}, Fact{Reader: "a", Version: 2},
		},
		"but not what another said": {
			Fact{Reader: "b", Version: 1, Name: "kept"}, Fact{Reader: "a", Version: 2}, Fact{Reader: "a", Version: 2, Name: "kept"},
		},
		"nor what an unnamed one did": {
			Fact{Version: 1, Name: "kept"}, Fact{Reader: "a", Version: 2}, Fact{Reader: "a", Version: 2, Name: "kept"},
		},
		"nothing is its own parent": {
			Fact{Key: "inner", ParentKey: "outer", End: 2}, Fact{Key: "outer", ParentKey: "turn", End: 1}, Fact{Key: "inner", ParentKey: "turn", End: 2},
		},
	} {
		if diff := cmp.Diff(c.want, Merge([]*Fact{&c.a, &c.b})); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestValidateRejectsTheAbsurd(t *testing.T) {
	for _, f := range []Fact{{Start: -1}, {End: 8e18}, {Tokens: model.Tokens{Input: -1}}, {Tokens: model.Tokens{Output: 1e10 + 1}}} {
		if f.Validate() == nil {
			t.Errorf("accepted %+v", f)
		}
	}
}

func TestValidateTruncatesAndRepairsText(t *testing.T) {
	f := Fact{Name: "a\xffb", Title: strings.Repeat("é", maxText), Content: Content{Output: "x" + strings.Repeat("é", mask.MaxProse)}}
	if err := f.Validate(); err != nil {
		t.Fatal(err)
	}
	if f.Name != "a\ufffdb" || !strings.HasSuffix(f.Title, "é… (+4096 bytes)") || len(f.Content.Output) > mask.MaxProse+64 || !utf8.ValidString(f.Content.Output) {
		t.Errorf("name %q, %d bytes of title, %d of output", f.Name, len(f.Title), len(f.Content.Output))
	}
}

func TestCountsAreASumOnlyIfTheirOwnSourceSaysSo(t *testing.T) {
	sum := Fact{Kind: Request, Confidence: Guessed, Flags: HasUsage | IsSum, Tokens: model.Tokens{Input: 900}}
	single := Fact{Kind: Request, Confidence: Stated, Flags: HasUsage, Tokens: model.Tokens{Input: 300}}
	timing := Fact{Kind: Request, Confidence: Measured, End: 5}
	if merged := Merge([]*Fact{&sum, &single, &timing}); merged.Is(IsSum) || merged.Tokens.Input != 300 {
		t.Errorf("with a report of the one request: %+v", merged)
	}
	if merged := Merge([]*Fact{&sum, &timing}); !merged.Is(IsSum) {
		t.Errorf("with none: %+v", merged)
	}
}
