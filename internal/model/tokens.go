package model

import "errors"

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

// maxTokens is more than any count of one request can be.
const maxTokens = 1e10

// Validate returns an error for an absurd count, and otherwise caps each part at its whole.
func (t *Tokens) Validate() error {
	if min(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h, t.Reasoning) < 0 ||
		max(t.Input, t.Output, t.CacheRead, t.CacheWrite) > maxTokens {
		return errors.New("a token count is negative or above ten billion")
	}
	t.CacheWrite1h = min(t.CacheWrite1h, t.CacheWrite)
	t.Reasoning = min(t.Reasoning, t.Output)
	return nil
}
