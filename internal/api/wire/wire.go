// Package wire is the HTTP form of the API, for both its ends: the routes, the query
// parameters of each request, and how errors and a trace's summary travel.
package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/timeline"
)

// A Route is one method of api.Service as a GET that answers with JSON.
type Route[Request any] struct {
	Path   string
	encode func(Request, url.Values)
	decode func(api.Selection, url.Values) (Request, error)
}

// Encode turns a request into query parameters.
func (r Route[Request]) Encode(request Request) url.Values {
	parameters := url.Values{}
	r.encode(request, parameters)
	return parameters
}

// Decode reads a request. Its errors are api.ErrInvalid.
func (r Route[Request]) Decode(parameters url.Values) (Request, error) {
	q, err := normalise(parameters)
	if err != nil {
		var none Request
		return none, err
	}
	selection, err := decodeSelection(q)
	request, ownErr := r.decode(selection, q)
	return request, cmp.Or(err, ownErr)
}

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
		encode: encodeSelection,
		decode: func(s api.Selection, _ url.Values) (api.Selection, error) { return s, nil },
	}
}

// Runs is the route of Service.Runs.
var Runs = Route[api.RunsRequest]{
	Path: "/api/v1/runs",
	encode: func(r api.RunsRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setSwitch(q, "filter", r.Filter)
		encodePage(r.Page, q)
	},
	decode: func(s api.Selection, q url.Values) (api.RunsRequest, error) {
		filter, filterErr := getSwitch(q, "filter")
		page, err := decodePage(q)
		return api.RunsRequest{Selection: s, Filter: filter, Page: page}, cmp.Or(filterErr, err)
	},
}

// Cost is the route of Service.Cost.
var Cost = Route[api.CostRequest]{
	Path: "/api/v1/cost",
	encode: func(r api.CostRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setList(q, "by", r.By)
		setText(q, "ticket_pattern", r.TicketPattern)
		setSwitch(q, "requests", r.Requests)
		encodePage(r.Page, q)
	},
	decode: func(s api.Selection, q url.Values) (api.CostRequest, error) {
		requests, _ := getSwitch(q, "requests") // Anything but true is off.
		page, err := decodePage(q)
		pattern := q.Get("ticket_pattern")
		return api.CostRequest{Selection: s, By: q["by"], Requests: requests, TicketPattern: pattern, Page: page}, err
	},
}

// Prices is the route of Service.Prices.
var Prices = Route[api.PricesRequest]{
	Path: "/api/v1/prices",
	encode: func(r api.PricesRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setText(q, "model", r.Model)
		setText(q, "provider", r.Provider)
	},
	decode: func(s api.Selection, q url.Values) (api.PricesRequest, error) {
		return api.PricesRequest{Selection: s, Model: q.Get("model"), Provider: q.Get("provider")}, nil
	},
}

// Feed is the route of Service.Feed.
var Feed = Route[api.FeedRequest]{
	Path: "/api/v1/feed",
	encode: func(r api.FeedRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setText(q, "kind", r.Kind)
		setSwitch(q, "bodies", r.Content)
	},
	decode: func(s api.Selection, q url.Values) (api.FeedRequest, error) {
		content, _ := strconv.ParseBool(q.Get("bodies")) // Anything but true is off.
		return api.FeedRequest{Selection: s, Kind: q.Get("kind"), Content: content}, nil
	},
}

// Arrivals is the route of Service.Arrivals.
var Arrivals = Route[api.ArrivalsRequest]{
	Path: "/api/v1/arrivals",
	encode: func(r api.ArrivalsRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setText(q, "host", r.Host)
	},
	decode: func(s api.Selection, q url.Values) (api.ArrivalsRequest, error) {
		return api.ArrivalsRequest{Selection: s, Host: q.Get("host")}, nil
	},
}

// Slice is the route of Service.Slice.
var Slice = Route[api.SliceRequest]{
	Path: "/page/slice",
	encode: func(r api.SliceRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setText(q, "in", r.Slice.Session)
		setText(q, "key", r.Slice.Key)
	},
	decode: func(s api.Selection, q url.Values) (api.SliceRequest, error) {
		return api.SliceRequest{Selection: s, Slice: timeline.Ref{Session: q.Get("in"), Key: q.Get("key")}}, nil
	},
}

// Trace is the route of Service.Trace. Its body is the trace, and the summary follows in SummaryTrailer.
var Trace = Route[api.TraceRequest]{
	Path: "/api/v1/trace",
	encode: func(r api.TraceRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setText(q, "format", string(r.Format))
	},
	decode: func(s api.Selection, q url.Values) (api.TraceRequest, error) {
		format := api.TraceFormat(q.Get("format"))
		if format == "chrome" {
			format = api.ChromeJSON
		}
		return api.TraceRequest{Selection: s, Format: format}, nil
	},
}

// SummaryTrailer is the HTTP trailer that holds a trace's summary.
const SummaryTrailer = "Hmz-Collected"

// maxTrailerBytes is below the few kilobytes of a trailer that clients read.
const maxTrailerBytes = 3000

// EncodeSummary is the value of SummaryTrailer. It drops the last warnings until it fits.
func EncodeSummary(summary api.TraceSummary) string {
	summary.Selection = mask.Truncate(summary.Selection, 200)
	for {
		text, _ := json.Marshal(summary) // Texts and counts always encode.
		value := url.QueryEscape(string(text))
		if len(value) < maxTrailerBytes || len(summary.Warnings) == 0 {
			return value
		}
		summary.Warnings = summary.Warnings[:len(summary.Warnings)-1]
	}
}

// DecodeSummary reads SummaryTrailer. A proxy may drop trailers, which leaves an empty summary.
func DecodeSummary(value string) (*api.TraceSummary, error) {
	summary := new(api.TraceSummary)
	text, err := url.QueryUnescape(value)
	if err != nil || text == "" {
		return summary, err
	}
	return summary, json.Unmarshal([]byte(text), summary)
}

// ErrorBody is the JSON of an answer that is an error.
type ErrorBody struct {
	Error string `json:"error"`
}

// StatusCode is the HTTP status for an error of a Service.
func StatusCode(err error) int {
	switch {
	case api.IsUsage(err):
		return http.StatusBadRequest
	case errors.Is(err, api.ErrNotFound):
		return http.StatusNotFound
	}
	return http.StatusServiceUnavailable
}

// ErrorOf is the inverse of StatusCode.
func ErrorOf(statusCode int, message string) error {
	err := &api.Error{Message: message}
	switch statusCode {
	case http.StatusBadRequest:
		err.Kind = api.ErrInvalid
	case http.StatusNotFound:
		err.Kind = api.ErrNotFound
	}
	return err
}
