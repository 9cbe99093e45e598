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
	"bodies", "host", "in",
	"turn", "last", "around", "key", "brief", "text", "regex", "case-sensitive",
	"before", "after", "against-last", "prefix", "max-increase", "max-slowdown",
}

// parameters are the query of a URL. The getters keep their first refusal in err, and the setters leave out a zero value.
type parameters struct {
	url.Values
	err error
}

// parametersOf gives the parameters their usual names, and refuses two values for one that takes one.
func parametersOf(query url.Values) *parameters {
	p := &parameters{Values: url.Values{}}
	for name, values := range query {
		name = cmp.Or(synonyms[name], name)
		p.Values[name] = append(p.Values[name], values...)
	}
	for _, name := range singleValued {
		if values := slices.Compact(p.list(name)); len(values) > 1 {
			p.refuse(fmt.Errorf("%s takes one value, and was given %q and %q", name, values[0], values[1]))
		}
	}
	return p
}

// refuse takes nil for no refusal.
func (p *parameters) refuse(reason error) {
	if reason != nil && p.err == nil {
		p.err = fmt.Errorf("%w: %w", api.ErrInvalid, reason)
	}
}

func (p *parameters) setText(name, value string) {
	if value != "" {
		p.Set(name, value)
	}
}

func (p *parameters) list(name string) []string { return p.Values[name] }

func (p *parameters) setList(name string, values []string) {
	if len(values) > 0 {
		p.Values[name] = values
	}
}

// isOn reads a parameter that is on or off. Its name alone turns it on.
func (p *parameters) isOn(name string) bool {
	if p.Get(name) == "" {
		return p.Has(name)
	}
	on, err := strconv.ParseBool(p.Get(name))
	if err != nil {
		p.refuse(fmt.Errorf("%s: %w", name, err))
	}
	return on
}

func (p *parameters) setSwitch(name string, on bool) {
	if on {
		p.Set(name, "true")
	}
}

// count is zero for a parameter that is not given.
func (p *parameters) count(name string, least int) int {
	n, err := report.ParseCount(name, p.Get(name), least)
	p.refuse(err)
	return n
}

func (p *parameters) setCount(name string, n int) {
	if n != 0 {
		p.Set(name, strconv.Itoa(n))
	}
}

// percent is nil for a parameter that is not given.
func (p *parameters) percent(name string) *float64 {
	percent, err := report.ParsePercent(name, p.Get(name))
	p.refuse(err)
	return percent
}

func (p *parameters) setPercent(name string, percent *float64) {
	if percent != nil {
		p.Set(name, strconv.FormatFloat(*percent, 'f', -1, 64))
	}
}

func (p *parameters) page(defaultLimit int) report.Page {
	page := report.Page{Offset: p.count("offset", 0), Limit: defaultLimit}
	if p.Get("limit") != "" {
		page.Limit = p.count("limit", 0)
	}
	return page
}

// setPage also writes a limit of zero, which is no limit rather than the default.
func (p *parameters) setPage(page report.Page) {
	p.Set("limit", strconv.Itoa(page.Limit))
	p.setCount("offset", page.Offset)
}

func (p *parameters) selection() api.Selection {
	s := api.Selection{
		Workspace:  p.Get("workspace"),
		Here:       p.Get("here"),
		All:        p.isOn("all"),
		Runs:       p.list("run"),
		Sessions:   p.list("session"),
		Active:     p.isOn("active"),
		Everywhere: p.isOn("everywhere"),
		Agents:     p.list("agent"),
		Projects:   p.list("project"),
		Branches:   p.list("branch"),
		Users:      p.list("user"),
		Labels:     p.list("label"),
		Exact:      p.isOn("exact"),
		Nearby:     p.isOn("nearby"),
		Start:      api.Moment(p.Get("start")),
		End:        api.Moment(p.Get("end")),
		At:         api.Moment(p.Get("at")),
		Zone:       p.Get("tz"),
	}
	if text := p.Get("window"); text != "" {
		window, err := api.ParseWindow(text)
		s.Window = window
		p.err = cmp.Or(p.err, err)
	}
	return s.Trimmed()
}

func (p *parameters) setSelection(s api.Selection) {
	p.setText("workspace", s.Workspace)
	p.setText("here", s.Here)
	p.setSwitch("all", s.All)
	p.setList("run", s.Runs)
	p.setList("session", s.Sessions)
	p.setSwitch("active", s.Active)
	p.setSwitch("everywhere", s.Everywhere)
	p.setList("agent", s.Agents)
	p.setList("project", s.Projects)
	p.setList("branch", s.Branches)
	p.setList("user", s.Users)
	p.setList("label", s.Labels)
	p.setSwitch("exact", s.Exact)
	p.setSwitch("nearby", s.Nearby)
	p.setText("start", string(s.Start))
	p.setText("end", string(s.End))
	p.setText("at", string(s.At))
	p.setText("tz", s.Zone)
	if s.Window != 0 {
		p.Set("window", s.Window.String())
	}
}
