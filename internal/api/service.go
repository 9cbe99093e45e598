// Package api is the one way to ask about recorded work. The commands, the terminal UI,
// the page and the alerts all use a Service: a Local on a store, or a client.Client of a server.
package api

import (
	"context"
	"errors"
	"io"

	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/api/page"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/query"
)

// A Service answers questions about recorded work. It is safe for concurrent use.
// An answer holds everything that was acknowledged before it was asked for.
//
// An empty Selection is the newest run, except for Runs, Cost, Prices and Arrivals, where it is all history.
type Service interface {
	// Status says who is working, who handed to whom and what it costs, with its alerts.
	Status(context.Context, Selection) (*report.Status, error)
	// StatusLine is Status without alerts, and with the times of ended turns.
	StatusLine(context.Context, StatusLineRequest) (*StatusLine, error)
	Runs(context.Context, RunsRequest) (*report.Runs, error)
	Cost(context.Context, CostRequest) (*report.Cost, error)
	// Prices says what a model's name resolves to, or which rows the selected work was priced by.
	Prices(context.Context, PricesRequest) (*report.Prices, error)
	// Stats says how side requests ended.
	Stats(context.Context, Selection) (*report.Stats, error)
	// Feed lists the latest things that the selected agents did.
	Feed(context.Context, FeedRequest) (*report.Feed, error)
	// Explain says where the time and the money went.
	Explain(context.Context, Selection) (*report.Explanation, error)
	// Members lists the agents that a message or a stop could be for.
	Members(context.Context, Selection) (*Roster, error)
	// Arrivals says which producers have reported, and how.
	Arrivals(context.Context, ArrivalsRequest) (*Arrivals, error)
	// Alerts lists the current alerts and budgets of all active work.
	Alerts(context.Context) (*alerts.State, error)

	// Sessions lists the top-level sessions, the latest first. An empty Selection is all history.
	Sessions(context.Context, SessionsRequest) (*report.Sessions, error)
	// Show gives a page of the turns of the one session that is named, or else of the selection's latest.
	Show(context.Context, ShowRequest) (*report.Conversation, error)
	// Search gives a page of the texts that match. An empty Selection is all history.
	Search(context.Context, SearchRequest) (*report.Hits, error)
	// Tools says what the calls to each tool took, and what their results cost. An empty Selection is all history.
	Tools(context.Context, ToolsRequest) (*report.Tools, error)
	// Quota says how much of each plan is used, and by whom. An empty Selection lists all sessions.
	Quota(context.Context, QuotaRequest) (*report.Quotas, error)
	// Team lists the people, laptops and projects of a team's server, with what each has spent today.
	Team(context.Context, Selection) (*report.Team, error)
	// Diff compares two runs, sessions or days, or a run with those before it.
	Diff(context.Context, DiffRequest) (*report.Diff, error)

	// Trace writes a trace to the writer that open returns. It calls open at most once, with
	// a name for the file. After an error from then on, what was written is only a part.
	Trace(ctx context.Context, request TraceRequest, open func(fileName string) io.Writer) (*TraceSummary, error)

	// Timeline, Slice and Spending are what the page draws.
	Timeline(context.Context, Selection) (*page.Timeline, error)
	Slice(context.Context, SliceRequest) (*page.Details, error)
	Spending(context.Context, Selection) (*page.Spending, error)

	// Revision is cheap, and changes whenever the recorded work may have.
	Revision(context.Context) (int64, error)
}

// A Connector opens a Service for those who may never need one. The caller calls release when done.
type Connector func(context.Context) (service Service, release func() error, err error)

// The errors of a request. Test for them with errors.Is.
var (
	ErrInvalid  = query.ErrInvalid
	ErrNotFound = query.ErrNotFound
)

// IsUsage reports whether an error is the caller's own mistake.
func IsUsage(err error) bool {
	return errors.Is(err, ErrInvalid) || errors.Is(err, config.ErrUsage)
}

// An Error is a message that stands alone, and is still of a kind that errors.Is finds.
type Error struct {
	Message string
	Kind    error // ErrInvalid, ErrNotFound or nil.
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Kind }

// A Roster is the members of a selection.
type Roster struct {
	report.About
	Members []control.Member `json:"members"`
}
