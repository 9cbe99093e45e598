package wire

import (
	"net/url"

	"github.com/hmz/hmz/internal/api"
)

// Sessions is the route of Service.Sessions.
var Sessions = Route[api.SessionsRequest]{
	Path: "/api/v1/sessions",
	encode: func(r api.SessionsRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setList(q, "state", r.States)
		setList(q, "file", r.Files)
		setList(q, "cli", r.CLIs)
		encodePage(r.Page, q)
	},
	decode: func(s api.Selection, q url.Values) (api.SessionsRequest, error) {
		page, err := decodePage(q)
		return api.SessionsRequest{Selection: s, States: q["state"], Files: q["file"], CLIs: q["cli"], Page: page}, err
	},
}

// Quota is the route of Service.Quota.
var Quota = Route[api.QuotaRequest]{
	Path: "/api/v1/quota",
	encode: func(r api.QuotaRequest, q url.Values) {
		encodeSelection(r.Selection, q)
		setSwitch(q, "brief", r.Brief)
	},
	decode: func(s api.Selection, q url.Values) (api.QuotaRequest, error) {
		brief, err := getSwitch(q, "brief")
		return api.QuotaRequest{Selection: s, Brief: brief}, err
	},
}
