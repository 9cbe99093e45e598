package storage

import (
	"encoding/json"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// A Source says where a block came from. It is stored with each block, as JSON, so its tags are a
// stored format. The blocks of format 1 have the zero value.
type Source struct {
	Person  string `json:"person,omitempty"`  // Whose token a team's server received it with.
	Machine string `json:"machine,omitempty"` // The id in the data folder of the hmz that wrote it.

	// One of these two is set.
	File     string `json:"file,omitempty"`
	Receiver string `json:"receiver,omitempty"`

	// For is the URL of the setting server, if a receiver took the facts while that was set. Their text may go there.
	For string `json:"for,omitempty"`

	Reader  string `json:"reader,omitempty"`
	Version uint8  `json:"version,omitempty"` // Of the reader.

	// A generation is all that one version of a reader has said of a file, and is named by when it began.
	Generation model.Time `json:"generation,omitempty"`
	// Since is the first generation of which the file still held all when this one began.
	// This one takes the place of that one, and of those in between.
	Since model.Time `json:"since,omitempty"`
}

// Encode returns the source as it is stored, which is empty for the zero value.
func (s *Source) Encode() string {
	if *s == (Source{}) {
		return ""
	}
	text, _ := json.Marshal(s) // Strings and numbers always encode.
	return string(text)
}

// DecodeSource undoes Encode. What cannot be read is the zero value: the facts are no worse for it.
func DecodeSource(text string) (s Source) {
	if text == "" || json.Unmarshal([]byte(text), &s) != nil {
		return Source{}
	}
	return s
}

// IsUnknown reports whether the block was written before blocks had sources.
func (s *Source) IsUnknown() bool { return s.File == "" && s.Receiver == "" }

func (s *Source) hasFileOf(other *Source) bool {
	return s.File == other.File && s.Machine == other.Machine && s.Person == other.Person
}

// From names the source of some blocks, and returns them.
func From(source Source, blocks []Block) []Block {
	for i := range blocks {
		blocks[i].Source = source
	}
	return blocks
}

// SourcePrefix is how the encoded sources of a person's blocks begin.
func SourcePrefix(person string) string {
	return strings.TrimSuffix((&Source{Person: person}).Encode(), "}")
}
