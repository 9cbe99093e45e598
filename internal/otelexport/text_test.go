package otelexport

import (
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

func TestALongTextIsCutToJustWhatTheCollectorKeeps(t *testing.T) {
	long := strings.Repeat("word ", 1<<19)
	for kind, sent := range map[fact.Kind]string{fact.Turn: Clean(long), fact.Tool: CleanToolText(long)} {
		direct := fact.Fact{Kind: kind, Content: fact.Content{Input: long}}
		relayed := fact.Fact{Kind: kind, Content: fact.Content{Input: sent}}
		if direct.Validate() != nil || relayed.Validate() != nil || direct.Content.Input != sent || relayed.Content.Input != sent {
			t.Errorf("%d bytes are sent, of which %d are kept, and not %d", len(sent), len(relayed.Content.Input), len(direct.Content.Input))
		}
	}
}

func TestABatchOfLongTextsIsSplit(t *testing.T) {
	const half = maxRequestText / 2
	got := split([]int{3 * half, half, half, 1, 2}, func(size int) int { return size })
	if want := [][]int{{3 * half}, {half, half}, {1, 2}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v", got)
	}
}
