package indexer

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/hmz/hmz/internal/assemble"
	"github.com/hmz/hmz/internal/fact"
)

// FuzzSeal changes the sections of a seal and of its row behind their checksums.
func FuzzSeal(f *testing.F) {
	_, row := fullRow()
	var header, totals, details, rest []byte
	if err := splitSections(row, &header, &totals, &details, &rest, &rest); err != nil {
		f.Fatal(err)
	}
	open, _ := fact.Encode(nil, nil, []*fact.Fact{{Kind: fact.Request, Key: "r", Session: "s", Start: 1e18}})
	carried, _ := json.Marshal(new(assemble.Seal))
	f.Add(carried, []byte("a name.."), header, open)
	f.Fuzz(func(t *testing.T, carried, names, header, open []byte) {
		first, err := decodeSealed(joinSections(carried, names, joinSections(header, totals, details, nil, nil), open), nil)
		if err != nil {
			return
		}
		second, err := decodeSealed(first.encode(), nil)
		if err != nil || !bytes.Equal(first.encode(), second.encode()) {
			t.Errorf("it does not come back the same: %v", err)
		}
	})
}
