package model

import "time"

// Findings is the evidence of trouble in one SessionSummary. Each list is in order of time.
type Findings struct {
	Loops       []Finding
	Stalls      []Finding
	RetryBursts []Finding
	Quiet       *Finding // The open turn has made no progress since its Start.
	CacheMisses []CacheMiss
	Writes      []Write
}

// A Finding is a stretch of time in which something went wrong.
type Finding struct {
	Start   Time
	End     Time
	Count   int64
	Subject string // The call, or the error.
	Cost    Money
}

// A CacheMiss is a request that paid again for what the one before it had cached.
type CacheMiss struct {
	At        Time
	TurnStart Time
	Gap       time.Duration // Since the request before it.
	Tokens    int64
	Extra     Money // Above what reading them from the cache would have cost.
}

// A Write is the first time in a turn that a file was written.
type Write struct {
	File      string
	At        Time
	TurnStart Time
}

// RetryWindow is how close together failed attempts must be to belong to one burst.
const RetryWindow = 5 * time.Minute
