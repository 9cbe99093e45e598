package wire

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
)

// synonyms are the other names that some parameters go by.
var synonyms = map[string]string{
	"cycle": "run", "since": "start", "until": "end",
	"against_last": "against-last", "max_increase": "max-increase", "max_slowdown": "max-slowdown",
}

// singleValued parameters refuse a second value that differs, which would otherwise be dropped in silence.
var singleValued = []string{
	"workspace", "here", "all", "active", "everywhere", "start", "end", "at", "window", "tz", "format", "kind", "requests",
	"filter", "limit", "offset", "model", "provider", "exact", "nearby", "ticket_pattern",
	"turn", "last", "around", "key", "brief", "text", "regex", "case-sensitive",
	"before", "after", "against-last", "prefix", "max-increase", "max-slowdown",
}

func encodeSelection(s api.Selection, q url.Values) {
	setText(q, "workspace", s.Workspace)
	setText(q, "here", s.Here)
	setSwitch(q, "all", s.All)
	setList(q, "run", s.Runs)
	setList(q, "session", s.Sessions)
	setSwitch(q, "active", s.Active)
	setSwitch(q, "everywhere", s.Everywhere)
	setList(q, "agent", s.Agents)
	setList(q, "project", s.Projects)
	setList(q, "branch", s.Branches)
	setList(q, "user", s.Users)
	setList(q, "label", s.Labels)
	setSwitch(q, "exact", s.Exact)
	setSwitch(q, "nearby", s.Nearby)
	setText(q, "start", string(s.Start))
	setText(q, "end", string(s.End))
	setText(q, "at", string(s.At))
	setText(q, "tz", s.Zone)
	if s.Window != 0 {
		q.Set("window", s.Window.String())
	}
}

// DecodeSelection reads the parameters that every route takes. They are named as the commands' flags are.
func DecodeSelection(parameters url.Values) (api.Selection, error) {
	q, err := normalise(parameters)
	if err != nil {
		return api.Selection{}, err
	}
	return decodeSelection(q)
}

// decodeSelection takes normalised parameters.
func decodeSelection(q url.Values) (_ api.Selection, err error) {
	all, allErr := getSwitch(q, "all")
	active, activeErr := getSwitch(q, "active")
	everywhere, everywhereErr := getSwitch(q, "everywhere")
	exact, exactErr := getSwitch(q, "exact")
	nearby, nearbyErr := getSwitch(q, "nearby")
	s := api.Selection{
		Nearby:     nearby,
		Workspace:  q.Get("workspace"),
		Here:       q.Get("here"),
		All:        all,
		Runs:       q["run"],
		Sessions:   q["session"],
		Active:     active,
		Everywhere: everywhere,
		Agents:     q["agent"],
		Projects:   q["project"],
		Branches:   q["branch"],
		Users:      q["user"],
		Labels:     q["label"],
		Exact:      exact,
		Start:      api.Moment(q.Get("start")),
		End:        api.Moment(q.Get("end")),
		At:         api.Moment(q.Get("at")),
		Zone:       q.Get("tz"),
	}
	if window := q.Get("window"); window != "" {
		s.Window, err = api.ParseWindow(window)
	}
	return s.Trimmed(), cmp.Or(allErr, activeErr, everywhereErr, exactErr, nearbyErr, err)
}

// defaultLimit is the length of a page if the request does not say.
const defaultLimit = 500

func encodePage(page report.Page, q url.Values) {
	q.Set("limit", strconv.Itoa(page.Limit))
	if page.Offset != 0 {
		q.Set("offset", strconv.Itoa(page.Offset))
	}
}

func decodePage(q url.Values) (report.Page, error) {
	page, err := report.ParsePage(q.Get("offset"), cmp.Or(q.Get("limit"), strconv.Itoa(defaultLimit)))
	if err != nil {
		return page, fmt.Errorf("%w: %w", api.ErrInvalid, err)
	}
	return page, nil
}

// normalise gives the parameters their usual names, and refuses two values for one that takes one.
func normalise(parameters url.Values) (url.Values, error) {
	q := url.Values{}
	for name, values := range parameters {
		name = cmp.Or(synonyms[name], name)
		q[name] = append(q[name], values...)
	}
	for _, name := range singleValued {
		if values := slices.Compact(q[name]); len(values) > 1 {
			return nil, fmt.Errorf("%w: %s takes one value, and was given %q and %q", api.ErrInvalid, name, values[0], values[1])
		}
	}
	return q, nil
}

// getSwitch reads a parameter that is on or off. Its name alone turns it on.
func getSwitch(q url.Values, name string) (bool, error) {
	if q.Get(name) == "" {
		return q.Has(name), nil
	}
	on, err := strconv.ParseBool(q.Get(name))
	if err != nil {
		return false, fmt.Errorf("%w: %s: %w", api.ErrInvalid, name, err)
	}
	return on, nil
}

func setSwitch(q url.Values, name string, on bool) {
	if on {
		q.Set(name, "true")
	}
}

func setText(q url.Values, name, value string) {
	if value != "" {
		q.Set(name, value)
	}
}

func setList(q url.Values, name string, values []string) {
	if len(values) > 0 {
		q[name] = values
	}
}
