package app

import (
	"context"
	"net/url"

	"github.com/hmz/hmz/internal/explain"
	"github.com/hmz/hmz/internal/view"
)

// Explain says where the time and the money went.
var Explain = Reading[explain.Report]{"explain", Newest, func(_ context.Context, _ *App, v *view.Result, _ url.Values) (*explain.Report, error) {
	return explain.Of(v)
}}
