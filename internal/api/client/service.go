package client

import (
	"context"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/api/page"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/api/wire"
)

// Status implements api.Service.
func (c *Client) Status(ctx context.Context, request api.Selection) (*report.Status, error) {
	return getJSON[report.Status](ctx, c, wire.Status.Path, wire.Status.Encode(request))
}

// Team implements api.Service.
func (c *Client) Team(ctx context.Context, request api.Selection) (*report.Team, error) {
	return getJSON[report.Team](ctx, c, wire.Team.Path, wire.Team.Encode(request))
}

// Runs implements api.Service.
func (c *Client) Runs(ctx context.Context, request api.RunsRequest) (*report.Runs, error) {
	return getJSON[report.Runs](ctx, c, wire.Runs.Path, wire.Runs.Encode(request))
}

// Cost implements api.Service.
func (c *Client) Cost(ctx context.Context, request api.CostRequest) (*report.Cost, error) {
	return getJSON[report.Cost](ctx, c, wire.Cost.Path, wire.Cost.Encode(request))
}

// Prices implements api.Service.
func (c *Client) Prices(ctx context.Context, request api.PricesRequest) (*report.Prices, error) {
	return getJSON[report.Prices](ctx, c, wire.Prices.Path, wire.Prices.Encode(request))
}

// Stats implements api.Service.
func (c *Client) Stats(ctx context.Context, request api.Selection) (*report.Stats, error) {
	return getJSON[report.Stats](ctx, c, wire.Stats.Path, wire.Stats.Encode(request))
}

// Feed implements api.Service.
func (c *Client) Feed(ctx context.Context, request api.FeedRequest) (*report.Feed, error) {
	return getJSON[report.Feed](ctx, c, wire.Feed.Path, wire.Feed.Encode(request))
}

// Explain implements api.Service.
func (c *Client) Explain(ctx context.Context, request api.Selection) (*report.Explanation, error) {
	return getJSON[report.Explanation](ctx, c, wire.Explain.Path, wire.Explain.Encode(request))
}

// Members implements api.Service.
func (c *Client) Members(ctx context.Context, request api.Selection) (*api.Roster, error) {
	return getJSON[api.Roster](ctx, c, wire.Members.Path, wire.Members.Encode(request))
}

// Arrivals implements api.Service.
func (c *Client) Arrivals(ctx context.Context, request api.ArrivalsRequest) (*api.Arrivals, error) {
	return getJSON[api.Arrivals](ctx, c, wire.Arrivals.Path, wire.Arrivals.Encode(request))
}

// Timeline implements api.Service.
func (c *Client) Timeline(ctx context.Context, request api.Selection) (*page.Timeline, error) {
	return getJSON[page.Timeline](ctx, c, wire.Timeline.Path, wire.Timeline.Encode(request))
}

// Slice implements api.Service.
func (c *Client) Slice(ctx context.Context, request api.SliceRequest) (*page.Details, error) {
	return getJSON[page.Details](ctx, c, wire.Slice.Path, wire.Slice.Encode(request))
}

// Spending implements api.Service.
func (c *Client) Spending(ctx context.Context, request api.Selection) (*page.Spending, error) {
	return getJSON[page.Spending](ctx, c, wire.Spending.Path, wire.Spending.Encode(request))
}

// Alerts implements api.Service.
func (c *Client) Alerts(ctx context.Context) (*alerts.State, error) {
	return getJSON[alerts.State](ctx, c, wire.AlertsPath, nil)
}

// StatusLine implements api.Service. A server does not tell the times of ended turns.
func (c *Client) StatusLine(ctx context.Context, request api.StatusLineRequest) (*api.StatusLine, error) {
	status, err := c.Status(ctx, request.Selection)
	if err != nil {
		return nil, err
	}
	return &api.StatusLine{Status: status}, nil
}

// Trace implements api.Service.
func (c *Client) Trace(ctx context.Context, request api.TraceRequest, open func(string) io.Writer) (*api.TraceSummary, error) {
	var summary *api.TraceSummary
	err := c.get(ctx, wire.Trace.Path, wire.Trace.Encode(request), func(response *http.Response) error {
		_, disposition, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition")) // The name is only a hint.
		_, err := io.Copy(open(disposition["filename"]), response.Body)
		if err != nil {
			return err
		}
		summary, err = wire.DecodeSummary(response.Trailer.Get(wire.SummaryTrailer))
		return err
	})
	return summary, err
}

// assumedChangeInterval is how often a server's work is taken to change.
const assumedChangeInterval = 500 * time.Millisecond

// Revision implements api.Service, without asking the server.
func (c *Client) Revision(context.Context) (int64, error) {
	return time.Now().Truncate(assumedChangeInterval).UnixMilli(), nil
}

// Sessions implements api.Service.
func (c *Client) Sessions(ctx context.Context, request api.SessionsRequest) (*report.Sessions, error) {
	return getJSON[report.Sessions](ctx, c, wire.Sessions.Path, wire.Sessions.Encode(request))
}

// Show implements api.Service.
func (c *Client) Show(ctx context.Context, request api.ShowRequest) (*report.Conversation, error) {
	return getJSON[report.Conversation](ctx, c, wire.Show.Path, wire.Show.Encode(request))
}

// Search implements api.Service.
func (c *Client) Search(ctx context.Context, request api.SearchRequest) (*report.Hits, error) {
	return getJSON[report.Hits](ctx, c, wire.Search.Path, wire.Search.Encode(request))
}

// Tools implements api.Service.
func (c *Client) Tools(ctx context.Context, request api.ToolsRequest) (*report.Tools, error) {
	return getJSON[report.Tools](ctx, c, wire.Tools.Path, wire.Tools.Encode(request))
}

// Diff implements api.Service.
func (c *Client) Diff(ctx context.Context, request api.DiffRequest) (*report.Diff, error) {
	return getJSON[report.Diff](ctx, c, wire.Diff.Path, wire.Diff.Encode(request))
}

// Quota implements api.Service.
func (c *Client) Quota(ctx context.Context, request api.QuotaRequest) (*report.Quotas, error) {
	return getJSON[report.Quotas](ctx, c, wire.Quota.Path, wire.Quota.Encode(request))
}
