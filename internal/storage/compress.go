package storage

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/minio/minlz"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/search"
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

// deflate compresses a block's metadata or content, reusing buffer. The result is the filter if there
// is one, MinLZ blocks, each after its size, and then a CRC-32C of all that. MinLZ takes a quarter more
// space than zstd, and a third of its time.
func deflate(buffer, part []byte, filter search.Filter) []byte {
	packed := buffer[:0]
	if len(filter) > 0 {
		packed = binary.LittleEndian.AppendUint32(packed, uint32(len(filter))|isFilter)
		packed = append(packed, filter...)
	}
	for piece := range slices.Chunk(part, minlz.MaxBlockSize) {
		at := len(packed)
		packed = slices.Grow(packed, sizeBytes+minlz.MaxEncodedLen(len(piece)))[:at+sizeBytes]
		// Encode fails only for a piece larger than MaxBlockSize.
		block, _ := minlz.Encode(packed[len(packed):], piece, minlz.LevelFastest)
		packed = binary.LittleEndian.AppendUint32(packed[:at], uint32(len(block)))
		packed = append(packed, block...)
	}
	return binary.LittleEndian.AppendUint32(packed, crc32.Checksum(packed, castagnoli()))
}

const (
	sizeBytes = 4
	isFilter  = 1 << 31 // In a size.
)

// split verifies the checksum of what deflate made, and returns its filter and its MinLZ blocks.
func split(packed []byte) (filter search.Filter, pieces [][]byte, err error) {
	end := len(packed) - crc32.Size
	if end < 0 || crc32.Checksum(packed[:end], castagnoli()) != binary.LittleEndian.Uint32(packed[end:]) {
		return nil, nil, fact.ErrCorrupt
	}
	for at := 0; at < end; {
		header := binary.LittleEndian.Uint32(packed[at:])
		size := int(header &^ isFilter)
		at += sizeBytes
		if size > end-at {
			return nil, nil, fact.ErrCorrupt
		}
		if header&isFilter != 0 {
			filter = packed[at:][:size]
		} else {
			pieces = append(pieces, packed[at:][:size])
		}
		at += size
	}
	return filter, pieces, nil
}

// eachPiece calls take with each MinLZ block of what deflate made.
func eachPiece(packed []byte, take func(block []byte) error) error {
	_, pieces, err := split(packed)
	for _, piece := range pieces {
		if take(piece) != nil {
			return fact.ErrCorrupt
		}
	}
	return err
}

// Filter is that of the block's texts. It is empty if the block has none, or is damaged.
func (b *Block) Filter() search.Filter {
	if b.Plain {
		return nil
	}
	filter, _, _ := split(b.Content) // Whoever inflates the content learns of the damage.
	return filter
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
