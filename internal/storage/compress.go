package storage

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/minio/minlz"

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

// deflate compresses a block's metadata or content, reusing buffer. The result is MinLZ blocks, each after
// its size, and then a checksum. MinLZ takes a quarter more space than zstd, and a third of its time.
func deflate(buffer, part []byte) []byte {
	packed := buffer[:0]
	for piece := range slices.Chunk(part, minlz.MaxBlockSize) {
		at := len(packed)
		packed = slices.Grow(packed, sizeBytes+minlz.MaxEncodedLen(len(piece)))[:at+sizeBytes]
		// Encode fails only for a piece larger than MaxBlockSize.
		block, _ := minlz.Encode(packed[len(packed):], piece, minlz.LevelFastest)
		packed = binary.LittleEndian.AppendUint32(packed[:at], uint32(len(block)))
		packed = append(packed, block...)
	}
	return withChecksum(packed)
}

const sizeBytes = 4

// withChecksum appends a CRC-32C.
func withChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli()))
}

// verified undoes withChecksum.
func verified(data []byte) ([]byte, error) {
	end := len(data) - crc32.Size
	if end < 0 || crc32.Checksum(data[:end], castagnoli()) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, fact.ErrCorrupt
	}
	return data[:end], nil
}

// eachPiece calls take with each MinLZ block of what deflate made.
func eachPiece(packed []byte, take func(block []byte) error) error {
	rest, err := verified(packed)
	for len(rest) > 0 {
		if len(rest) < sizeBytes {
			return fact.ErrCorrupt
		}
		size := int64(binary.LittleEndian.Uint32(rest))
		rest = rest[sizeBytes:]
		if size > int64(len(rest)) || take(rest[:size]) != nil {
			return fact.ErrCorrupt
		}
		rest = rest[size:]
	}
	return err
}

// InflatedSize is the size that the metadata or the content of a block had before they were packed.
func InflatedSize(packed []byte) (total int, err error) {
	err = eachPiece(packed, func(block []byte) error {
		size, err := minlz.DecodedLen(block)
		total += size
		return err
	})
	return total, err
}

// Inflate appends the unpacked metadata or content of a block to buffer.
func Inflate(buffer, packed []byte) ([]byte, error) {
	if len(packed) == 0 {
		return buffer, nil
	}
	err := eachPiece(packed, func(block []byte) (err error) {
		buffer, err = minlz.AppendDecoded(buffer, block)
		return err
	})
	return buffer, err
}
