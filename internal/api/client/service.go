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
	return ask[report.Status](ctx, c, wire.Status, request)
}

// Team implements api.Service.
func (c *Client) Team(ctx context.Context, request api.Selection) (*report.Team, error) {
	return ask[report.Team](ctx, c, wire.Team, request)
}

// Runs implements api.Service.
func (c *Client) Runs(ctx context.Context, request api.RunsRequest) (*report.Runs, error) {
	return ask[report.Runs](ctx, c, wire.Runs, request)
}

// Cost implements api.Service.
func (c *Client) Cost(ctx context.Context, request api.CostRequest) (*report.Cost, error) {
	return ask[report.Cost](ctx, c, wire.Cost, request)
}

// Prices implements api.Service.
func (c *Client) Prices(ctx context.Context, request api.PricesRequest) (*report.Prices, error) {
	return ask[report.Prices](ctx, c, wire.Prices, request)
}

// Stats implements api.Service.
func (c *Client) Stats(ctx context.Context, request api.Selection) (*report.Stats, error) {
	return ask[report.Stats](ctx, c, wire.Stats, request)
}

// Feed implements api.Service.
func (c *Client) Feed(ctx context.Context, request api.FeedRequest) (*report.Feed, error) {
	return ask[report.Feed](ctx, c, wire.Feed, request)
}

// Explain implements api.Service.
func (c *Client) Explain(ctx context.Context, request api.Selection) (*report.Explanation, error) {
	return ask[report.Explanation](ctx, c, wire.Explain, request)
}

// Members implements api.Service.
func (c *Client) Members(ctx context.Context, request api.Selection) (*api.Roster, error) {
	return ask[api.Roster](ctx, c, wire.Members, request)
}

// Arrivals implements api.Service.
func (c *Client) Arrivals(ctx context.Context, request api.ArrivalsRequest) (*api.Arrivals, error) {
	return ask[api.Arrivals](ctx, c, wire.Arrivals, request)
}

// Timeline implements api.Service.
func (c *Client) Timeline(ctx context.Context, request api.Selection) (*page.Timeline, error) {
	return ask[page.Timeline](ctx, c, wire.Timeline, request)
}

// Slice implements api.Service.
func (c *Client) Slice(ctx context.Context, request api.SliceRequest) (*page.Details, error) {
	return ask[page.Details](ctx, c, wire.Slice, request)
}

// Spending implements api.Service.
func (c *Client) Spending(ctx context.Context, request api.Selection) (*page.Spending, error) {
	return ask[page.Spending](ctx, c, wire.Spending, request)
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
func (c *Client) Trace(
	ctx context.Context, request api.TraceRequest, open func(string) io.Writer,
) (*api.TraceSummary, error) {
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
	return ask[report.Sessions](ctx, c, wire.Sessions, request)
}

// Show implements api.Service.
func (c *Client) Show(ctx context.Context, request api.ShowRequest) (*report.Conversation, error) {
	return ask[report.Conversation](ctx, c, wire.Show, request)
}

// Search implements api.Service.
func (c *Client) Search(ctx context.Context, request api.SearchRequest) (*report.Hits, error) {
	return ask[report.Hits](ctx, c, wire.Search, request)
}

// Tools implements api.Service.
func (c *Client) Tools(ctx context.Context, request api.ToolsRequest) (*report.Tools, error) {
	return ask[report.Tools](ctx, c, wire.Tools, request)
}

// Diff implements api.Service.
func (c *Client) Diff(ctx context.Context, request api.DiffRequest) (*report.Diff, error) {
	return ask[report.Diff](ctx, c, wire.Diff, request)
}

// Quota implements api.Service.
func (c *Client) Quota(ctx context.Context, request api.QuotaRequest) (*report.Quotas, error) {
	return ask[report.Quotas](ctx, c, wire.Quota, request)
}
