package wire

import (
	"strings"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/search"
	"github.com/hmz/hmz/internal/timeline"
)

// The lengths of a page if the request does not say.
const (
	defaultRows  = 500
	defaultTurns = 50
	defaultHits  = 50
)

// AlertsPath is the route of Service.Alerts, which takes no parameters.
const AlertsPath = "/api/v1/alerts"

// The routes whose request is only a selection. Those under /page promise nothing.
var (
	Status   = selectionRoute("/api/v1/status")
	Stats    = selectionRoute("/api/v1/stats")
	Explain  = selectionRoute("/api/v1/explain")
	Team     = selectionRoute("/api/v1/team")
	Members  = selectionRoute("/api/v1/members")
	Timeline = selectionRoute("/page/timeline")
	Spending = selectionRoute("/page/spending")
)

func selectionRoute(path string) Route[api.Selection] {
	return Route[api.Selection]{
		Path:   path,
		encode: func(s api.Selection, p *parameters) { p.setSelection(s) },
		decode: (*parameters).selection,
	}
}

// Runs is the route of Service.Runs.
var Runs = Route[api.RunsRequest]{
	Path: "/api/v1/runs",
	encode: func(r api.RunsRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setSwitch("filter", r.Filter)
		p.setPage(r.Page)
	},
	decode: func(p *parameters) api.RunsRequest {
		return api.RunsRequest{Selection: p.selection(), Filter: p.isOn("filter"), Page: p.page(defaultRows)}
	},
}

// Sessions is the route of Service.Sessions.
var Sessions = Route[api.SessionsRequest]{
	Path: "/api/v1/sessions",
	encode: func(r api.SessionsRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setList("state", r.States)
		p.setList("file", r.Files)
		p.setList("cli", r.CLIs)
		p.setPage(r.Page)
	},
	decode: func(p *parameters) api.SessionsRequest {
		return api.SessionsRequest{
			Selection: p.selection(),
			States:    p.list("state"),
			Files:     p.list("file"),
			CLIs:      p.list("cli"),
			Page:      p.page(defaultRows),
		}
	},
}

// Cost is the route of Service.Cost.
var Cost = Route[api.CostRequest]{
	Path: "/api/v1/cost",
	encode: func(r api.CostRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setList("by", r.By)
		p.setText("ticket_pattern", r.TicketPattern)
		p.setSwitch("requests", r.Requests)
		p.setPage(r.Page)
	},
	decode: func(p *parameters) api.CostRequest {
		return api.CostRequest{
			Selection:     p.selection(),
			By:            p.list("by"),
			TicketPattern: p.Get("ticket_pattern"),
			Requests:      p.isOn("requests"),
			Page:          p.page(defaultRows),
		}
	},
}

// Prices is the route of Service.Prices.
var Prices = Route[api.PricesRequest]{
	Path: "/api/v1/prices",
	encode: func(r api.PricesRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setText("model", r.Model)
		p.setText("provider", r.Provider)
	},
	decode: func(p *parameters) api.PricesRequest {
		return api.PricesRequest{Selection: p.selection(), Model: p.Get("model"), Provider: p.Get("provider")}
	},
}

// Quota is the route of Service.Quota.
var Quota = Route[api.QuotaRequest]{
	Path: "/api/v1/quota",
	encode: func(r api.QuotaRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setSwitch("brief", r.Brief)
	},
	decode: func(p *parameters) api.QuotaRequest {
		return api.QuotaRequest{Selection: p.selection(), Brief: p.isOn("brief")}
	},
}

// Tools is the route of Service.Tools.
var Tools = Route[api.ToolsRequest]{
	Path: "/api/v1/tools",
	encode: func(r api.ToolsRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setPage(r.Page)
	},
	decode: func(p *parameters) api.ToolsRequest {
		return api.ToolsRequest{Selection: p.selection(), Page: p.page(defaultRows)}
	},
}

// Diff is the route of Service.Diff.
var Diff = Route[api.DiffRequest]{
	Path: "/api/v1/diff",
	encode: func(r api.DiffRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setText("before", r.Before)
		p.setText("after", r.After)
		p.setText("prefix", r.Prefix)
		p.setCount("against-last", r.AgainstLast)
		p.setPercent("max-increase", r.Limits.Cost)
		p.setPercent("max-slowdown", r.Limits.Wall)
	},
	decode: func(p *parameters) api.DiffRequest {
		return api.DiffRequest{
			Selection:   p.selection(),
			Before:      p.Get("before"),
			After:       p.Get("after"),
			Prefix:      p.Get("prefix"),
			AgainstLast: p.count("against-last", 1),
			Limits:      report.Increases{Cost: p.percent("max-increase"), Wall: p.percent("max-slowdown")},
		}
	},
}

// Show is the route of Service.Show.
var Show = Route[api.ShowRequest]{
	Path: "/api/v1/show",
	encode: func(r api.ShowRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setCount("turn", r.Turn)
		p.setCount("last", r.Last)
		p.setCount("around", r.Around)
		p.setText("key", r.Key)
		p.setSwitch("brief", r.Brief)
		p.setPage(r.Page)
	},
	decode: func(p *parameters) api.ShowRequest {
		return api.ShowRequest{
			Selection: p.selection(),
			ConversationOptions: report.ConversationOptions{
				Turn:   p.count("turn", 1),
				Last:   p.count("last", 1),
				Around: p.count("around", 1),
				Key:    p.Get("key"),
				Brief:  p.isOn("brief"),
				Page:   p.page(defaultTurns),
			},
		}
	},
}

// Search is the route of Service.Search.
var Search = Route[api.SearchRequest]{
	Path: "/api/v1/search",
	encode: func(r api.SearchRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setText("text", r.Query.Text)
		p.setSwitch("regex", r.Query.Regex)
		p.setSwitch("case-sensitive", r.Query.MatchCase)
		p.setText("kind", strings.Join(r.Kinds, ","))
		p.setPage(r.Page)
	},
	decode: func(p *parameters) api.SearchRequest {
		request := api.SearchRequest{
			Selection: p.selection(),
			Query:     search.Query{Text: p.Get("text"), Regex: p.isOn("regex"), MatchCase: p.isOn("case-sensitive")},
			Page:      p.page(defaultHits),
		}
		if kinds := p.Get("kind"); kinds != "" {
			request.Kinds = strings.Split(kinds, ",")
		}
		return request
	},
}

// Feed is the route of Service.Feed.
var Feed = Route[api.FeedRequest]{
	Path: "/api/v1/feed",
	encode: func(r api.FeedRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setText("kind", r.Kind)
		p.setSwitch("bodies", r.Content)
	},
	decode: func(p *parameters) api.FeedRequest {
		return api.FeedRequest{Selection: p.selection(), Kind: p.Get("kind"), Content: p.isOn("bodies")}
	},
}

// Arrivals is the route of Service.Arrivals.
var Arrivals = Route[api.ArrivalsRequest]{
	Path: "/api/v1/arrivals",
	encode: func(r api.ArrivalsRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setText("host", r.Host)
	},
	decode: func(p *parameters) api.ArrivalsRequest {
		return api.ArrivalsRequest{Selection: p.selection(), Host: p.Get("host")}
	},
}

// Slice is the route of Service.Slice.
var Slice = Route[api.SliceRequest]{
	Path: "/page/slice",
	encode: func(r api.SliceRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setText("in", r.Slice.Session)
		p.setText("key", r.Slice.Key)
	},
	decode: func(p *parameters) api.SliceRequest {
		return api.SliceRequest{
			Selection: p.selection(),
			Slice:     timeline.Ref{Session: p.Get("in"), Key: p.Get("key")},
		}
	},
}

// Trace is the route of Service.Trace. Its body is the trace, and the summary follows in SummaryTrailer.
var Trace = Route[api.TraceRequest]{
	Path: "/api/v1/trace",
	encode: func(r api.TraceRequest, p *parameters) {
		p.setSelection(r.Selection)
		p.setText("format", string(r.Format))
	},
	decode: func(p *parameters) api.TraceRequest {
		format := api.TraceFormat(p.Get("format"))
		if format == "chrome" {
			format = api.ChromeJSON
		}
		return api.TraceRequest{Selection: p.selection(), Format: format}
	},
}
