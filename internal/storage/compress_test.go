package storage

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/minio/minlz"

	"github.com/hmz/hmz/internal/fact"
)

func TestAPartOfAnySizeComesBack(t *testing.T) {
	text := bytes.Repeat([]byte("func main() {}\n"), minlz.MaxBlockSize/7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text[1000:100_000])
	for _, size := range []int{0, 1, 17, 50_000, minlz.MaxBlockSize, 2*minlz.MaxBlockSize + 1} {
		packed := deflate(nil, text[:size])
		if got, err := Inflate([]byte("before"), packed); err != nil ||
			!bytes.Equal(got, append([]byte("before"), text[:size]...)) {
			t.Errorf("%d bytes came back as %d: %v", size, len(got)-len("before"), err)
		}
		if got, err := InflatedSize(packed); err != nil || got != size {
			t.Errorf("%d bytes are said to be %d: %v", size, got, err)
		}
	}
}

func TestAnyDamageToAPackedPartIsNoticed(t *testing.T) {
	packed := deflate(nil, bytes.Repeat([]byte("a few words, "), 20))
	for i := range packed {
		flipped := slices.Clone(packed)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, packed[:max(i, 1)]} {
			if _, err := Inflate(nil, damaged); !errors.Is(err, fact.ErrCorrupt) {
				t.Errorf("at byte %d: %v", i, err)
			}
		}
	}
}
