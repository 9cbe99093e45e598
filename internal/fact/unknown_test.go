package fact

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestABlockOfFormat1IsDecoded(t *testing.T) {
	// A request with a key and a start, and then one that changes only the key.
	metadata := "\x02" + "\x04\x01\x01\x01\x00\x01\x01\x01a\x0a" + "\x04\x01\x01\x01\x00\x01\x00\x01b"
	content := "\x00\x02hi\x03why" + "\x00\x00\x00"
	want := []Fact{
		{Kind: Request, Source: FromTranscript, Confidence: Stated, Version: 1, Key: "a", Start: 5, Content: Content{Output: "hi", Reasoning: "why"}},
		{Kind: Request, Source: FromTranscript, Confidence: Stated, Version: 1, Key: "b"},
	}
	got, err := Decode(nil, metadata, content)
	if diff := cmp.Diff(want, got); err != nil || diff != "" || Count([]byte(metadata)) != 2 {
		t.Error(err, diff)
	}
	if none, err := Decode(nil, "\x00", ""); len(none) != 0 || err != nil {
		t.Errorf("an empty block gives %v, %v", none, err)
	}
}

func TestABlockOfALaterVersionIsDecoded(t *testing.T) {
	const bit40 = "\x80\x80\x80\x80\x20" // The rest of a mask whose first byte has been written.
	// Flag, text and number 40 beside a key and a start, and then a fact of kind 99 that says nothing new.
	metadata := layout2 + "\x02" +
		"\x04\x01\x01\x01" + "\x80" + bit40 + "\x81" + bit40 + "\x81" + bit40 + "\x01a\x03new" + "\x0a\x0e" +
		"\x63\x01\x01\x01\x00\x00\x00"
	content := "\x42\x02hi\x05words" + "\x00"
	texts := map[int]string{40: "new"}
	want := []Fact{
		{
			Kind: Request, Source: FromTranscript, Confidence: Stated, Version: 1, Flags: 1 << 40, Key: "a", Start: 5,
			Content: Content{Output: "hi"},
			Unknown: &Unknown{Texts: texts, Numbers: map[int]int64{40: 7}, Content: map[int]string{6: "words"}},
		},
		{Kind: 99, Source: FromTranscript, Confidence: Stated, Version: 1, Key: "a", Unknown: &Unknown{Texts: texts}},
	}
	got, err := Decode(nil, metadata, content)
	if diff := cmp.Diff(want, got); err != nil || diff != "" || Count([]byte(metadata)) != 2 {
		t.Error(err, diff)
	}
}

// An older version cannot remove such a field, so it must hold no words.
func TestNoTextAddedSinceFormat1NeedsRedacting(t *testing.T) {
	const textsOfFormat1 = 30
	for kind := range firstUnknownKind + 1 {
		f := Fact{Kind: kind, Title: "words", Content: Content{Input: "words", Parts: "words"}}
		texts := f.texts()
		for _, text := range texts[textsOfFormat1:] {
			*text = "name"
		}
		f.Redact()
		for i, text := range texts[textsOfFormat1:] {
			if *text != "name" {
				t.Errorf("kind %d: text %d is redacted", kind, textsOfFormat1+i)
			}
		}
		if f.HasContent() || strings.Contains(f.Title, "words") {
			t.Errorf("kind %d: words are left in %+v", kind, f)
		}
	}
}

func TestFactsOfUnknownKindsAreSkippedAndTheirUsageIsMissed(t *testing.T) {
	got := Known([]Fact{
		{Kind: Tool, Key: "a"}, {Kind: 99, Key: "a"}, {Kind: 99, Key: "b", Session: "s", Flags: HasUsage, End: 3}, {Kind: Turn},
	})
	want := []Fact{{Kind: Tool, Key: "a"}, {Kind: UnreadLine, Key: "unknown b", Session: "s", Start: 3}, {Kind: Turn}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
