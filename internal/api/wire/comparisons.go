package wire

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
)

// Tools is the route of Service.Tools.
var Tools = Route[api.ToolsRequest]{
	Path: "/api/v1/tools",
	encode: func(r api.ToolsRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		encodePage(r.Page, q)
	},
	decode: func(s api.Selection, q url.Values) (api.ToolsRequest, error) {
		page, err := decodePage(q)
		return api.ToolsRequest{Selection: s, Page: page}, err
	},
}

// Diff is the route of Service.Diff.
var Diff = Route[api.DiffRequest]{
	Path: "/api/v1/diff",
	encode: func(r api.DiffRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setText(q, "before", r.Before)
		setText(q, "after", r.After)
		setText(q, "prefix", r.Prefix)
		setNumber(q, "against-last", r.AgainstLast)
		setPercent(q, "max-increase", r.Limits.Cost)
		setPercent(q, "max-slowdown", r.Limits.Wall)
	},
	decode: decodeDiff,
}

func decodeDiff(s api.Selection, q url.Values) (api.DiffRequest, error) {
	last, lastErr := api.ParseAgainstLast("against-last", q.Get("against-last"))
	cost, costErr := report.ParsePercent("max-increase", q.Get("max-increase"))
	wall, wallErr := report.ParsePercent("max-slowdown", q.Get("max-slowdown"))
	request := api.DiffRequest{
		Selection:   s,
		Before:      q.Get("before"),
		After:       q.Get("after"),
		AgainstLast: last,
		Prefix:      q.Get("prefix"),
		Limits:      report.Increases{Cost: cost, Wall: wall},
	}
	if err := cmp.Or(lastErr, costErr, wallErr); err != nil {
		return request, fmt.Errorf("%w: %w", api.ErrInvalid, err)
	}
	return request, nil
}

func setPercent(q url.Values, name string, percent *float64) {
	if percent != nil {
		q.Set(name, strconv.FormatFloat(*percent, 'f', -1, 64))
	}
}
