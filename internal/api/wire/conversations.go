package wire

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/search"
)

// The lengths of a page if the request does not say.
const (
	defaultTurns = 50
	defaultHits  = 50
)

// Show is the route of Service.Show.
var Show = Route[api.ShowRequest]{
	Path: "/api/v1/show",
	encode: func(r api.ShowRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setNumber(q, "turn", r.Turn)
		setNumber(q, "last", r.Last)
		setNumber(q, "around", r.Around)
		setText(q, "key", r.Key)
		setSwitch(q, "brief", r.Brief)
		encodePage(r.Page, q)
	},
	decode: func(s api.Selection, q url.Values) (api.ShowRequest, error) {
		turn, turnErr := getNumber(q, "turn")
		last, lastErr := getNumber(q, "last")
		around, aroundErr := getNumber(q, "around")
		brief, briefErr := getSwitch(q, "brief")
		page, pageErr := decodePageOf(q, defaultTurns)
		options := report.ConversationOptions{Turn: turn, Last: last, Around: around, Key: q.Get("key"), Page: page, Brief: brief}
		err := cmp.Or(turnErr, lastErr, aroundErr, briefErr, pageErr)
		return api.ShowRequest{Selection: s, ConversationOptions: options}, err
	},
}

// Search is the route of Service.Search.
var Search = Route[api.SearchRequest]{
	Path: "/api/v1/search",
	encode: func(r api.SearchRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setText(q, "text", r.Query.Text)
		setSwitch(q, "regex", r.Query.Regex)
		setSwitch(q, "case-sensitive", r.Query.MatchCase)
		setText(q, "kind", strings.Join(r.Kinds, ","))
		encodePage(r.Page, q)
	},
	decode: func(s api.Selection, q url.Values) (api.SearchRequest, error) {
		regex, regexErr := getSwitch(q, "regex")
		matchCase, caseErr := getSwitch(q, "case-sensitive")
		page, pageErr := decodePageOf(q, defaultHits)
		request := api.SearchRequest{
			Selection: s,
			Query:     search.Query{Text: q.Get("text"), Regex: regex, MatchCase: matchCase},
			Page:      page,
		}
		if q.Get("kind") != "" {
			request.Kinds = strings.Split(q.Get("kind"), ",")
		}
		return request, cmp.Or(regexErr, caseErr, pageErr)
	},
}

// decodePageOf is decodePage with another default length.
func decodePageOf(q url.Values, limit int) (report.Page, error) {
	page, err := decodePage(q)
	if q.Get("limit") == "" {
		page.Limit = limit
	}
	return page, err
}

func setNumber(q url.Values, name string, n int) {
	if n != 0 {
		q.Set(name, strconv.Itoa(n))
	}
}

// getNumber reads a parameter that counts from 1. It is zero if it is not given.
func getNumber(q url.Values, name string) (int, error) {
	if q.Get(name) == "" {
		return 0, nil
	}
	n, err := strconv.Atoi(q.Get(name))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%w: %s takes a whole number from 1 up, not %q", api.ErrInvalid, name, q.Get(name))
	}
	return n, nil
}
