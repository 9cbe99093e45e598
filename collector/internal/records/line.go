package records

import (
	"bufio"
	"errors"
)

const (
	maxRecord = 64 << 20
	longLine  = 4 << 20  // Past this, strings are truncated as they are read.
	maxString = 64 << 10 // What is kept of each.
)

// A line is as it was read from the file.
type line struct {
	text, tail []byte // Valid until the next read. The tail is as in the file.
	size       int64
	truncated  bool
	fault      error
}

// readLine reads through the next newline in bounded memory.
func (f *File) readLine() (line, error) {
	chunk, err := f.text.ReadSlice('\n')
	l := line{text: chunk, size: int64(len(chunk))}
	if errors.Is(err, bufio.ErrBufferFull) {
		f.line = append(f.line[:0], chunk...)
		var shorten *truncator
		for errors.Is(err, bufio.ErrBufferFull) {
			if shorten == nil && len(f.line) > longLine {
				shorten = new(truncator)
				f.line = shorten.append(f.line[:0], f.line)
			}
			chunk, err = f.text.ReadSlice('\n')
			l.size += int64(len(chunk))
			switch {
			case len(f.line) > maxRecord:
				l.fault = errTooLong
			case shorten != nil:
				f.line = shorten.append(f.line, chunk)
			default:
				f.line = append(f.line, chunk...)
			}
		}
		l.text = f.line
		l.truncated = shorten != nil && shorten.truncated
		if shorten == nil {
			chunk = f.line
		}
	}
	l.tail = chunk[max(len(chunk)-tailSize, 0):]
	return l, err
}

// A truncator copies JSON, leaving out the ends of long strings.
type truncator struct {
	inString, escaped, skipping, truncated bool
	length, hexLeft                        int
}

// append may be given a destination that overlaps the start of chunk.
func (c *truncator) append(to, chunk []byte) []byte {
	for _, b := range chunk {
		switch {
		case !c.inString:
			c.inString = b == '"'
			c.length = 0
		case c.escaped:
			c.escaped = false
			if b == 'u' {
				c.hexLeft = 4
			}
		case c.hexLeft > 0:
			c.hexLeft--
		case b == '"':
			c.inString = false
			c.skipping = false
		default:
			c.escaped = b == '\\'
			c.length++
			if c.length > maxString && b&0xc0 != 0x80 {
				c.skipping = true
				c.truncated = true
			}
		}
		if !c.skipping {
			to = append(to, b)
		}
	}
	return to
}
