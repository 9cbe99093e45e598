package records

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/mask"
)

const (
	maxRecord = 64 << 20
	// longLine is the size past which a line's long strings are shortened as they are read.
	// It holds the longest prompt that is stored whole, even if every byte of that is escaped.
	longLine = 6*mask.MaxProse + 64<<10
	// keptEnd is how much of each end of a string longer than that is held in memory.
	keptEnd = 1 << 20
	// crowdedLine is the size past which a line has room only for strings the size of a tool's output.
	crowdedLine = 16 << 20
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
				f.line = shorten.append(make([]byte, 0, longLine+2*keptEnd), f.line)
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

// A truncator copies JSON, leaving out the middle of long strings.
type truncator struct {
	inString, escaped, truncated bool

	start   int // Where the text of the current string begins in the copy.
	gap     int // Where bytes of it have been left out, if any have.
	missing int
}

// append adds a chunk to the copy.
func (c *truncator) append(to, chunk []byte) []byte {
	for len(chunk) > 0 {
		size, endsAtQuote := c.untilQuote(chunk)
		to = append(to, chunk[:size]...)
		chunk = chunk[size:]
		if c.inString && len(to)-c.start > longLine {
			to = c.dropMiddle(to)
		}
		if !endsAtQuote {
			break
		}

		if c.inString {
			to = c.finishString(to)
		}
		to = append(to, '"')
		chunk = chunk[1:]
		c.inString = !c.inString
		c.start = len(to)
		c.missing = 0
	}
	return to
}

// untilQuote measures a chunk up to the next quote that opens or closes a string.
func (c *truncator) untilQuote(chunk []byte) (size int, found bool) {
	for i, b := range chunk {
		if b == '"' && !c.escaped {
			return i, true
		}
		c.escaped = b == '\\' && c.inString && !c.escaped
	}
	return len(chunk), false
}

// dropMiddle keeps only the two ends of what has been read of the current string.
func (c *truncator) dropMiddle(to []byte) []byte {
	if c.missing == 0 {
		c.gap = c.start + outsideEscape(to[c.start:], keptEnd)
	}
	rest := to[c.gap:]
	dropped := outsideEscape(rest, len(rest)-keptEnd)
	c.missing += dropped
	return append(to[:c.gap], rest[dropped:]...)
}

// outsideEscape is a position in the text of a string, at or just before a given one, that splits no escape.
func outsideEscape(text []byte, at int) int {
	const longestEscape = len(`\u0000`)
	near := bytes.LastIndexByte(text[at-longestEscape:at], '\\')
	if near < 0 {
		return at
	}
	// Within a string, a run of backslashes begins with an escape. Each pair after that is one.
	last := at - longestEscape + near
	run := last - len(bytes.TrimRight(text[:last], `\`))
	return last - run%2
}

// finishString shortens the string that the copy ends in, if need be. A malformed one stays malformed.
func (c *truncator) finishString(to []byte) []byte {
	size := mask.MaxProse
	if c.start > crowdedLine {
		size = mask.MaxToolText
	}

	var text string
	var err error
	switch {
	case c.missing > 0:
		start, startErr := unquote(to[c.start:c.gap])
		end, endErr := unquote(to[c.gap:])
		text = mask.Ends(start, c.missing, end)
		err = cmp.Or(startErr, endErr)
	case c.start > crowdedLine && len(to)-c.start > size:
		text, err = unquote(to[c.start:])
	default:
		return to
	}
	if err != nil {
		return to
	}

	c.truncated = true
	to = gjson.AppendJSONString(to[:c.start-1], mask.Clip(text, size))
	return to[:len(to)-1] // The caller closes it.
}

func unquote(escaped []byte) (text string, err error) {
	err = json.Unmarshal(slices.Concat([]byte{'"'}, escaped, []byte{'"'}), &text)
	return text, err
}
