package logsync

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/fact"
)

func sample() *Batch {
	request := fact.Fact{Kind: fact.Request, Key: "k", Session: "s", Start: 1e18, Content: fact.Content{Output: "said"}}
	later := fact.Fact{Kind: 99, Key: "new", Unknown: &fact.Unknown{Texts: map[int]string{50: "from a later version"}}}
	return &Batch{Sender: strings.Repeat("a", 32), Sequence: 2, After: 1, Parts: []Part{
		{Stream: -5, Edition: 2, Facts: []fact.Fact{request, later}},
		{Stream: 7, Edition: 1, Completes: true, Facts: []fact.Fact{}},
	}}
}

func TestABatchArrivesAsItWasSent(t *testing.T) {
	got, digest, err := Decode(sample().Encode())
	if diff := cmp.Diff(sample(), got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	repeat := sample()
	repeat.Sequence++
	if _, again, _ := Decode(repeat.Encode()); again != digest {
		t.Error("a repeat has another digest")
	}
}

func TestAFaultyBatchIsRefusedWithItsCause(t *testing.T) {
	for cause, spoil := range map[string]func(*Batch){
		"header is not valid":  func(b *Batch) { b.Sender = "a b" },
		"more than 1024 parts": func(b *Batch) { b.Parts = make([]Part, MaxParts+1) },
		"more than 16384":      func(b *Batch) { b.Parts[0].Facts = make([]fact.Fact, MaxFacts+1) },
		"between 1970":         func(b *Batch) { b.Parts[0].Facts[0].End = -1 },
		"not UTF-8":            func(b *Batch) { b.Parts[0].Facts[0].Host = "\xff" },
		"too much text": func(b *Batch) {
			b.Parts[0].Facts = slices.Repeat([]fact.Fact{{Kind: fact.Todos, Detail: strings.Repeat("x", 1<<20)}}, 300)
		},
	} {
		batch := sample()
		spoil(batch)
		if _, _, err := Decode(batch.Encode()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
	whole := sample().Encode()
	for size := range len(whole) {
		if _, _, err := Decode(whole[:size]); err == nil {
			t.Errorf("%d of %d bytes are taken", size, len(whole))
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample().Encode())
	f.Fuzz(func(t *testing.T, body []byte) {
		batch, _, err := Decode(body)
		if err != nil {
			return
		}
		again, _, err := Decode(batch.Encode())
		if err != nil || !bytes.Equal(again.Encode(), batch.Encode()) {
			t.Errorf("it does not survive being sent on: %v", err)
		}
	})
}
