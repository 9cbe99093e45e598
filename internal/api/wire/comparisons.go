package wire

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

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
		if r.AgainstLast != 0 {
			q.Set("against-last", strconv.Itoa(r.AgainstLast))
		}
		setPercent(q, "max-increase", r.Limits.Cost)
		setPercent(q, "max-slowdown", r.Limits.Wall)
	},
	decode: decodeDiff,
}

func decodeDiff(s api.Selection, q url.Values) (api.DiffRequest, error) {
	var repeatErr error
	// only reads a parameter that takes one value. Its name may have an underscore for the flag's dash.
	only := func(name string) string {
		values := slices.Compact(slices.Concat(q[name], q[strings.ReplaceAll(name, "-", "_")]))
		if len(values) > 1 {
			repeatErr = fmt.Errorf("%s takes one value, and was given %q and %q", name, values[0], values[1])
		}
		return cmp.Or(values...)
	}
	last, lastErr := api.ParseAgainstLast("against-last", only("against-last"))
	cost, costErr := report.ParsePercent("max-increase", only("max-increase"))
	wall, wallErr := report.ParsePercent("max-slowdown", only("max-slowdown"))
	request := api.DiffRequest{
		Selection:   s,
		Before:      only("before"),
		After:       only("after"),
		AgainstLast: last,
		Prefix:      only("prefix"),
		Limits:      report.Increases{Cost: cost, Wall: wall},
	}
	if err := cmp.Or(repeatErr, lastErr, costErr, wallErr); err != nil {
		return request, fmt.Errorf("%w: %w", api.ErrInvalid, err)
	}
	return request, nil
}

func setPercent(q url.Values, name string, percent *float64) {
	if percent != nil {
		q.Set(name, strconv.FormatFloat(*percent, 'f', -1, 64))
	}
}
