package indexer

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/internal/model"
)

// ErrDamagedRow means that stored bytes are not a row. The tree's facts may well be intact.
var ErrDamagedRow = errors.New("a row of the index is damaged")

// Detail says how much of a summary to decode.
type Detail uint8

// The levels of detail.
const (
	Everything Detail = iota
	// TotalsOnly is each session's labels, times, usage and causes for warnings, which is all that a cost needs.
	TotalsOnly
)

// A Row is what the index holds of one tree, with its summaries yet to be decoded.
type Row struct {
	// Lost counts the tree's blocks that could not be read or assembled. The summaries leave them out.
	Lost int
	// Gap is the tree's latest idle gap, or zero. Most queries are about the stretch of work after
	// it, which therefore has a summary of its own.
	Gap Gap

	whole, afterGap encodedSummary
}

// A Gap is a time in which a tree has no work. It lies between its two moments.
type Gap struct{ After, Before model.Time }

// Holds reports whether a range of time that begins at a moment has all the work after the gap, and no other.
func (g Gap) Holds(from model.Time) bool { return g.After < from && from <= g.Before }

type encodedSummary struct{ totals, details []byte }

func encodeSummary(summary *model.Summary) encodedSummary {
	if summary == nil {
		return encodedSummary{}
	}
	totals := newEncoder()
	totals.totals(summary)
	details := newEncoder()
	details.details(summary)
	return encodedSummary{totals: totals.out, details: details.out}
}

func (e encodedSummary) equals(other encodedSummary) bool {
	return bytes.Equal(e.totals, other.totals) && bytes.Equal(e.details, other.details)
}

// decode shares no memory with e.
func (e encodedSummary) decode(detail Detail) (*model.Summary, error) {
	summary := new(model.Summary)
	if len(e.totals) == 0 {
		return summary, nil
	}
	c := newDecoder(e.totals)
	c.totals(summary)
	if !c.bad && detail == Everything {
		c = newDecoder(e.details)
		c.details(summary)
	}
	if c.bad || c.in != "" {
		return nil, ErrDamagedRow
	}
	return summary, nil
}

// Whole decodes the summary of all of the tree.
func (r *Row) Whole(detail Detail) (*model.Summary, error) { return r.whole.decode(detail) }

// AfterGap decodes the summary of the work after the Gap.
func (r *Row) AfterGap(detail Detail) (*model.Summary, error) { return r.afterGap.decode(detail) }

func (r *Row) header(c *codec) {
	number(c, &r.Lost)
	c.times(&r.Gap.After, &r.Gap.Before)
}

func (r *Row) encode() []byte {
	header := newEncoder()
	r.header(header)
	return joinSections(header.out, r.whole.totals, r.whole.details, r.afterGap.totals, r.afterGap.details)
}

// ParseRow reads the Data of a storage.Summary. The row is valid for as long as the data is.
func ParseRow(data []byte) (*Row, error) {
	r := new(Row)
	var header []byte
	err := splitSections(data, &header, &r.whole.totals, &r.whole.details, &r.afterGap.totals, &r.afterGap.details)
	if err != nil {
		return nil, err
	}
	r.header(newDecoder(header))
	return r, nil
}

const (
	lengthBytes   = 4
	checksumBytes = 8
)

// joinSections writes each section after its length, and then a checksum of it all.
func joinSections(sections ...[]byte) []byte {
	size := checksumBytes
	for _, section := range sections {
		size += lengthBytes + len(section)
	}
	data := make([]byte, 0, size)
	for _, section := range sections {
		data = append(binary.LittleEndian.AppendUint32(data, uint32(len(section))), section...)
	}
	return binary.LittleEndian.AppendUint64(data, xxhash.Sum64(data))
}

func splitSections(data []byte, sections ...*[]byte) error {
	end := len(data) - checksumBytes
	if end < 0 || xxhash.Sum64(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return ErrDamagedRow
	}
	data = data[:end]
	for _, section := range sections {
		if len(data) < lengthBytes {
			return ErrDamagedRow
		}
		length := int64(binary.LittleEndian.Uint32(data))
		data = data[lengthBytes:]
		if length > int64(len(data)) {
			return ErrDamagedRow
		}
		*section = data[:length]
		data = data[length:]
	}
	return nil
}
