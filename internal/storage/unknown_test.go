package storage

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/fact"
)

func TestRewritingABlockKeepsWhatALaterVersionAddedButNotItsText(t *testing.T) {
	names := fact.Unknown{Texts: map[int]string{50: "ticket"}, Numbers: map[int]int64{50: 7}}
	all := names
	all.Content = map[int]string{9: "words"}
	later := fact.Fact{Kind: 99, Flags: 1 << 50, Session: "s", Start: 1, Unknown: &all}
	plain := fact.Fact{Kind: fact.Turn, Session: "s", Start: 2}
	check := func(what string, b Block, want ...fact.Fact) {
		t.Helper()
		got, err := Unpack(nil, []Block{b})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", what, err, diff)
		}
	}

	merged, err := Merge(append(Pack([]fact.Fact{later}), Pack([]fact.Fact{plain})...))
	if err != nil {
		t.Fatal(err)
	}
	check("merged", merged, later, plain)

	redacted, hadText, err := merged.WithoutText()
	if err != nil || !hadText || len(redacted.Content) != 0 {
		t.Errorf("had text: %t, %d bytes of content, %v", hadText, len(redacted.Content), err)
	}
	later.Unknown = &names
	check("without text", redacted, later, plain)
}
