package storage

import (
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/search"
)

// minFilteredBytes is the least content that is worth a filter.
const minFilteredBytes = 8 << 10

// filterOf returns a filter with its checksum. It gives telemetry none, since the rate at which that is taken in matters more.
func filterOf(facts []*fact.Fact, contentBytes int) []byte {
	if contentBytes < minFilteredBytes || facts[0].Source != fact.FromTranscript {
		return nil
	}
	texts := func(yield func(string) bool) {
		for _, f := range facts {
			for text := range f.Content.Texts {
				if !yield(text) {
					return
				}
			}
		}
	}
	return withChecksum(search.NewFilter(texts, contentBytes))
}

// UnpackFilter reads a block's Filter. One that is missing or damaged is empty, and rules out nothing.
func UnpackFilter(packed []byte) search.Filter {
	filter, _ := verified(packed)
	return filter
}
