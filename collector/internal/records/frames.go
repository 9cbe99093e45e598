package records

import (
	"bufio"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// The first bytes of a compressed file.
const (
	gzipMagic = "\x1f\x8b\x08"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// A frame is a part of a compressed file that can be decoded alone: a zstd frame or a gzip member.
// A log that is compressed as it grows gains one with each write.
type frame struct {
	start  int64 // In the file.
	offset int64 // In the decompressed bytes.
}

// A decompressor reads a compressed file a frame at a time, and notes where each begins.
type decompressor struct {
	file     *io.SectionReader
	packed   *bufio.Reader
	begin    func() (io.Reader, error) // Begins the next frame of packed.
	release  func()
	current  io.Reader // Nil between frames.
	base     int64     // Where file starts in the whole file.
	offset   int64     // Of the next decompressed byte.
	frames   []frame   // Those begun, less what frameAt has dropped.
	finalErr error
}

// newDecompressor reads a file from one of its frames on. It returns nil if the file is not compressed.
func newDecompressor(file io.ReaderAt, from frame) (*decompressor, error) {
	var magic [4]byte
	_, _ = file.ReadAt(magic[:], 0) // A shorter file is not compressed.
	isGzip := string(magic[:len(gzipMagic)]) == gzipMagic
	if !isGzip && string(magic[:]) != zstdMagic {
		return nil, nil
	}

	d := &decompressor{base: from.start, offset: from.offset, release: func() {}}
	d.file = io.NewSectionReader(file, from.start, math.MaxInt64)
	d.packed = bufio.NewReaderSize(d.file, readSize)
	if isGzip {
		z := new(gzip.Reader)
		d.begin = func() (io.Reader, error) {
			err := z.Reset(d.packed)
			z.Multistream(false)
			return z, err
		}
		return d, nil
	}

	z, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*maxRecord))
	if err != nil {
		return nil, err
	}
	d.release = z.Close
	d.begin = func() (io.Reader, error) {
		one, err := newZstdFrame(d.packed)
		if err != nil {
			return nil, err
		}
		return z, z.Reset(one)
	}
	return d, nil
}

// Read fails with io.ErrUnexpectedEOF if the file ends within a frame.
func (d *decompressor) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && d.finalErr == nil {
		if d.current == nil {
			d.finalErr = d.beginFrame()
			continue
		}
		n, err = d.current.Read(p)
		d.offset += int64(n)
		if errors.Is(err, io.EOF) {
			d.current = nil
		} else {
			d.finalErr = err
		}
	}
	return n, d.finalErr
}

func (d *decompressor) beginFrame() (err error) {
	if _, err := d.packed.Peek(1); err != nil {
		return err
	}
	read, _ := d.file.Seek(0, io.SeekCurrent) // That cannot fail.
	d.frames = append(d.frames, frame{start: d.base + read - int64(d.packed.Buffered()), offset: d.offset})
	d.current, err = d.begin()
	return err
}

// frameAt returns the frame of a byte that has been read, and drops the frames before it.
func (d *decompressor) frameAt(offset int64) frame {
	for len(d.frames) > 1 && d.frames[1].offset <= offset {
		d.frames = d.frames[1:]
	}
	return d.frames[0]
}

// A zstdFrame passes on the bytes of one frame and then ends, since the decoder would go on to the
// next without a sign. The layout is that of RFC 8878, section 3.1.
type zstdFrame struct {
	packed   *bufio.Reader
	left     int64 // Bytes before the next block, or the end.
	isLast   bool  // No block follows those bytes.
	checksum int64 // The size of what follows the last block.
}

const (
	zstdBlockHeaderSize = 3
	zstdChecksumSize    = 4
	zstdRunBlock        = 1 // The type of a block that is one byte, repeated.
)

func newZstdFrame(packed *bufio.Reader) (*zstdFrame, error) {
	start, _ := packed.Peek(zstd.HeaderMaxSize + len(zstdMagic)) // Decode notices if that is too little.
	var header zstd.Header
	if err := header.Decode(start); err != nil {
		return nil, err
	}
	f := &zstdFrame{packed: packed, left: int64(header.HeaderSize)}
	if header.Skippable {
		f.left += int64(header.SkippableSize)
		f.isLast = true
	}
	if header.HasCheckSum {
		f.checksum = zstdChecksumSize
	}
	return f, nil
}

func (f *zstdFrame) Read(p []byte) (int, error) {
	if f.left == 0 && f.isLast {
		return 0, io.EOF
	}
	if f.left == 0 {
		if err := f.beginBlock(); err != nil {
			return 0, unexpected(err)
		}
	}
	n, err := f.packed.Read(p[:min(int64(len(p)), f.left)])
	f.left -= int64(n)
	return n, unexpected(err)
}

func (f *zstdFrame) beginBlock() error {
	b, err := f.packed.Peek(zstdBlockHeaderSize)
	if err != nil {
		return err
	}
	header := int64(b[0]) | int64(b[1])<<8 | int64(b[2])<<16
	size := header >> 3
	if header>>1&3 == zstdRunBlock {
		size = 1
	}
	f.left = zstdBlockHeaderSize + size
	f.isLast = header&1 == 1
	if f.isLast {
		f.left += f.checksum
	}
	return nil
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
