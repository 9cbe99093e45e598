package fact

import (
	"math"
	"strconv"
)

// Tokens are disjoint counts, but for the two that are marked as parts.
type Tokens struct {
	Input        int64 `json:"input"` // Uncached.
	Output       int64 `json:"output"`
	CacheRead    int64 `json:"cache_read"`
	CacheWrite   int64 `json:"cache_write"`
	CacheWrite1h int64 `json:"cache_write_1h"` // Part of CacheWrite.
	Reasoning    int64 `json:"reasoning"`      // Part of Output.
}

// Prompt is everything that the model read.
func (t Tokens) Prompt() int64 { return t.Input + t.CacheRead + t.CacheWrite }

// Total is everything that the model read and wrote.
func (t Tokens) Total() int64 { return t.Prompt() + t.Output }

// Add adds u to t.
func (t *Tokens) Add(u Tokens) {
	t.Input += u.Input
	t.Output += u.Output
	t.CacheRead += u.CacheRead
	t.CacheWrite += u.CacheWrite
	t.CacheWrite1h += u.CacheWrite1h
	t.Reasoning += u.Reasoning
}

// Since is the growth from an earlier running total. No count is negative.
func (t Tokens) Since(u Tokens) Tokens {
	return Tokens{
		max(t.Input-u.Input, 0), max(t.Output-u.Output, 0), max(t.CacheRead-u.CacheRead, 0),
		max(t.CacheWrite-u.CacheWrite, 0), max(t.CacheWrite1h-u.CacheWrite1h, 0), max(t.Reasoning-u.Reasoning, 0),
	}
}

// UseInclusive records usage whose Input is meant to include the cached tokens.
// An input below the cached count cannot, so it is taken as it is, and flagged.
func (f *Fact) UseInclusive(t Tokens) {
	if cached := t.CacheRead + t.CacheWrite; t.Input >= cached {
		t.Input -= cached
	} else {
		f.Flags |= Exclusive
	}
	f.Use(t)
}

// Money is billionths of a US dollar. In JSON it is a number of dollars.
type Money int64

// Dollars converts to Money. What is not a plausible price counts as none.
func Dollars(d float64) Money {
	if !(d > 0 && d < 1e6) {
		return 0
	}
	return Money(math.Round(d * 1e9))
}

// Dollars is m as a number of dollars.
func (m Money) Dollars() float64 { return float64(m) / 1e9 }

// MarshalJSON implements json.Marshaler.
func (m Money) MarshalJSON() ([]byte, error) {
	return strconv.AppendFloat(nil, m.Dollars(), 'f', -1, 64), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Money) UnmarshalJSON(text []byte) error {
	d, err := strconv.ParseFloat(string(text), 64)
	*m = Money(math.Round(d * 1e9))
	return err
}
