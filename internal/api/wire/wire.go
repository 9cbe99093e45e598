// Package wire is the HTTP form of the API, for both its ends: the routes, the query
// parameters of each request, and how errors and a trace's summary travel.
package wire

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/mask"
)

// A Route is one method of api.Service as a GET that answers with JSON.
type Route[Request any] struct {
	Path   string
	encode func(Request, *parameters)
	decode func(*parameters) Request
}

// Encode turns a request into query parameters.
func (r Route[Request]) Encode(request Request) url.Values {
	p := &parameters{Values: url.Values{}}
	r.encode(request, p)
	return p.Values
}

// Decode reads a request. Its errors are api.ErrInvalid.
func (r Route[Request]) Decode(query url.Values) (Request, error) {
	p := parametersOf(query)
	request := r.decode(p)
	return request, p.err
}

// DecodeSelection reads the parameters that every route takes. They are named as the commands' flags are.
func DecodeSelection(query url.Values) (api.Selection, error) { return Status.Decode(query) }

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
