package app

import (
	"context"
	"net/url"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/view"
)

// Explain says where the time and the money went.
var Explain = Reading[analysis.Report]{"explain", Newest, func(_ context.Context, _ *App, v *view.Result, _ url.Values) (*analysis.Report, error) {
	return analysis.Of(v)
}}
