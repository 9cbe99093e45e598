package api

import (
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/timeline"
)

// A StatusLineRequest asks for what a status line shows.
type StatusLineRequest struct {
	Selection
	// Transcripts, unless nil, are the only files and folders that need to be imported first.
	Transcripts []string
}

// A RunsRequest asks for a list of runs.
type RunsRequest struct {
	Selection
	// Filter makes Workspace and all that narrows, but for At, pick among whole runs instead.
	Filter bool
	Page   report.Page
}

// A CostRequest asks for tokens and dollars.
type CostRequest struct {
	Selection
	By       []string // What to divide them by: see report.DimensionNames.
	Requests bool     // List each request too.
	// TicketPattern finds the ticket in a branch's name. Empty is the service's own.
	TicketPattern string
	Page          report.Page // Of the rows, and of the requests.
}

// A FeedRequest asks for the latest things done.
type FeedRequest struct {
	Selection
	Kind    string // If set, the only kind of entry.
	Content bool   // Entries have their input and output, which are expensive to read.
}

// An ArrivalsRequest asks which producers have reported.
type ArrivalsRequest struct {
	Selection
	Host string // If set, other machines' work is left out.
}

// A TraceFormat is a kind of trace file. Empty means Perfetto.
type TraceFormat string

// The formats of a trace.
const (
	Perfetto   TraceFormat = "perfetto"
	ChromeJSON TraceFormat = "json"
)

// A TraceRequest asks for a trace.
type TraceRequest struct {
	Selection
	Format TraceFormat
}

// A SliceRequest asks for the details of one slice of a selection's timeline.
type SliceRequest struct {
	Selection
	Slice timeline.Ref
}
