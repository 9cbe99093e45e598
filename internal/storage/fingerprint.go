package storage

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/fact"
)

// A Fingerprinter hashes facts. Its zero value is ready, and it is not safe for concurrent use.
type Fingerprinter struct{ metadata, content []byte }

// Of returns a hash of all that a fact says.
func (p *Fingerprinter) Of(f *fact.Fact) uint64 {
	p.metadata, p.content = fact.Encode(p.metadata[:0], p.content[:0], []*fact.Fact{f})
	return xxhash.Sum64(p.metadata) ^ bits.RotateLeft64(xxhash.Sum64(p.content), 1)
}
