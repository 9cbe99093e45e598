package store

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/hmz/hmz/internal/fact"
)

// Neither constructor fails with valid options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		z, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
		return z
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		z, _ := zstd.NewReader(nil)
		return z
	})
	castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })
)

// Compress packs a summary, or other JSON.
func Compress(data []byte) []byte { return compressor().EncodeAll(data, nil) }

// Decompress undoes Compress.
func Decompress(data []byte) ([]byte, error) { return decompressor().DecodeAll(data, nil) }

// deflate packs a part of a block into buffer: an S2 block, and then its CRC-32C.
// S2 takes a quarter more room than zstd, and a third of its time.
func deflate(buffer, part []byte) []byte {
	packed := s2.Encode(slices.Grow(buffer[:0], s2.MaxEncodedLen(len(part))+crc32.Size), part)
	return binary.LittleEndian.AppendUint32(packed, crc32.Checksum(packed, castagnoli()))
}

// InflatedSize is the size that the heads or the bodies of a block had before they were packed.
func InflatedSize(packed []byte) (int, error) {
	end := len(packed) - crc32.Size
	if end < 0 || crc32.Checksum(packed[:end], castagnoli()) != binary.LittleEndian.Uint32(packed[end:]) {
		return 0, fact.ErrCorrupt
	}
	return s2.DecodedLen(packed[:end])
}

// Inflate appends the unpacked heads or bodies of a block to buffer.
func Inflate(buffer, packed []byte) ([]byte, error) {
	if len(packed) == 0 {
		return buffer, nil
	}
	size, err := InflatedSize(packed)
	if err != nil {
		return nil, err
	}
	from := len(buffer)
	buffer = slices.Grow(buffer, size)[:from+size]
	if _, err := s2.Decode(buffer[from:], packed[:len(packed)-crc32.Size]); err != nil {
		return nil, fact.ErrCorrupt
	}
	return buffer, nil
}
