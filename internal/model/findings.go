package model

import "time"

// Findings is the evidence of trouble in one SessionSummary. Each list is in order of time.
// The JSON tags are a stored format.
type Findings struct {
	Loops       []Finding   `json:"Loops,omitempty"`
	Stalls      []Finding   `json:"Stalls,omitempty"`
	RetryBursts []Finding   `json:"Storms,omitempty"`
	Quiet       *Finding    `json:"Quiet,omitempty"` // The open turn has made no progress since its Start.
	CacheMisses []CacheMiss `json:"Rewrites,omitempty"`
	Writes      []Write     `json:"Writes,omitempty"`
}

// A Finding is a stretch of time in which something went wrong.
type Finding struct {
	Start   Time   `json:"Start"`
	End     Time   `json:"End"`
	Count   int64  `json:"Count,omitempty"`
	Subject string `json:"Subject,omitempty"` // The call, or the error.
	Cost    Money  `json:"Cost,omitempty"`
}

// A CacheMiss is a request that paid again for what the one before it had cached.
type CacheMiss struct {
	At        Time          `json:"At"`
	TurnStart Time          `json:"Turn"`
	Gap       time.Duration `json:"Gap"` // Since the request before it.
	Tokens    int64         `json:"Tokens"`
	Extra     Money         `json:"Extra"` // Above what reading them from the cache would have cost.
}

// A Write is the first time in a turn that a file was written.
type Write struct {
	File      string `json:"File"`
	At        Time   `json:"At"`
	TurnStart Time   `json:"Turn"`
}
