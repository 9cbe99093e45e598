package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// A dimension is something that cost can be divided by.
type dimension struct {
	name  string
	needs string // Another dimension, without which equal values would not be the same thing.
	value func(costLine) string
	// begin takes the place of value where that has something to remember during one report.
	begin func(*model.Result) func(costLine) string
}

// A costLine is one row of a session's usage, and the zone that dates it.
type costLine struct {
	*model.SessionSummary
	usage *model.Usage
	zone  *time.Location
}

func (l costLine) date() time.Time { return time.Unix(0, int64(l.usage.Bucket)).In(l.zone) }

// ifSubagent is a value for a subagent's line, and empty for any other.
func (l costLine) ifSubagent(value string) string {
	if len(l.Lineage) == 0 {
		return ""
	}
	return value
}

var dimensions = []dimension{
	{name: "model", value: func(l costLine) string { return l.usage.Model }},
	{name: "agent", value: func(l costLine) string { return l.Agent }},
	{name: "role", value: func(l costLine) string { return l.Role }},
	{name: "run", value: func(l costLine) string { return l.Run }},
	{name: "session", value: func(l costLine) string { return l.Root() }},
	{name: "subagent", needs: "subagent_type", value: func(l costLine) string { return l.ifSubagent(l.Session) }},
	{name: "subagent_type", value: func(l costLine) string { return l.ifSubagent(cmp.Or(l.Type, "subagent")) }},
	{name: "project", begin: spelledOnce(model.ProjectKey, func(l costLine) string { return l.Project })},
	{name: "checkout", begin: spelledOnce(model.PathKey, func(l costLine) string { return cmp.Or(l.Checkout, l.Workspace) })},
	{name: "workspace", begin: spelledOnce(model.PathKey, func(l costLine) string { return l.Workspace })},
	{name: "branch", needs: "workspace", value: func(l costLine) string { return l.Branch }},
	{name: "pr", begin: func(work *model.Result) func(costLine) string { return pullRequestsOf(work).of }},
	{name: "ticket", begin: ticketsBy(defaultTicket)},
	{name: "account", value: func(l costLine) string { return l.Account }},
	{name: "user", value: func(l costLine) string { return l.User }},
	{name: "host", value: func(l costLine) string { return l.Host }},
	{name: "cli", value: func(l costLine) string { return cmp.Or(l.CLI, l.Service) }},
	{name: "purpose", value: func(l costLine) string { return l.usage.Purpose }},
	{name: "hour", value: func(l costLine) string { return l.date().Format("2006-01-02 15:00") }},
	{name: "day", value: func(l costLine) string { return l.date().Format(time.DateOnly) }},
	{name: "week", value: func(l costLine) string { return mondayOf(l.date()) }},
	{name: "month", value: func(l costLine) string { return l.date().Format("2006-01") }},
}

// spelledOnce gives the values that have one key the spelling that came first.
func spelledOnce(keyOf func(string) string, value func(costLine) string) func(*model.Result) func(costLine) string {
	return func(*model.Result) func(costLine) string {
		spellings := map[string]string{}
		return perSummary(func(l costLine) string {
			spelling := value(l)
			key := keyOf(spelling)
			spellings[key] = cmp.Or(spellings[key], spelling)
			return spellings[key]
		})
	}
}

// perSummary works out a value once for all the lines of a summary, which follow each other.
func perSummary(value func(costLine) string) func(costLine) string {
	var summary *model.SessionSummary
	var latest string
	return func(l costLine) string {
		if l.SessionSummary != summary {
			summary = l.SessionSummary
			latest = value(l)
		}
		return latest
	}
}

// defaultTicket finds PAY-102 in feature/PAY-102-refunds.
var defaultTicket = regexp.MustCompile(`(?:^|[^A-Za-z0-9])([A-Z][A-Z0-9]+-[0-9]+)`)

// ticketsBy takes what a pattern finds in the branch's name: its first group that is not empty, or else all of it.
func ticketsBy(pattern *regexp.Regexp) func(*model.Result) func(costLine) string {
	return func(*model.Result) func(costLine) string {
		return perSummary(func(l costLine) string {
			found := pattern.FindStringSubmatch(l.Branch)
			if found == nil {
				return ""
			}
			return cmp.Or(cmp.Or(found[1:]...), found[0])
		})
	}
}

// labelPrefix begins the name of a dimension that is an attribute of resources.
const labelPrefix = "label."

// dimensionNamed ignores case, except in an attribute's key.
func dimensionNamed(name string) (dimension, error) {
	if len(name) > len(labelPrefix) && strings.EqualFold(name[:len(labelPrefix)], labelPrefix) {
		key := name[len(labelPrefix):]
		return dimension{name: labelPrefix + key, value: func(l costLine) string { return l.Attribute(key) }}, nil
	}
	i := Dimensions(dimensions).index(strings.ToLower(name))
	if i < 0 {
		names := strings.Join(DimensionNames(), ", ")
		return dimension{}, fmt.Errorf("cost cannot be divided by %q, only by %s, %sKEY", name, names, labelPrefix)
	}
	return dimensions[i], nil
}

// mondayOf counts back in dates, since that Monday may lack this time of day.
func mondayOf(t time.Time) string {
	year, month, day := t.Date()
	return time.Date(year, month, day-(int(t.Weekday())+6)%7, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// DimensionNames lists what cost can be divided by, apart from label.KEY.
func DimensionNames() []string { return Dimensions(dimensions).Names() }

// Dimensions are some of them, in order.
type Dimensions []dimension

// ParseDimensions reads lists such as "day,model". None means by model.
func ParseDimensions(lists ...string) (Dimensions, error) {
	names := strings.Fields(strings.ReplaceAll(strings.Join(lists, ","), ",", " "))
	if len(names) == 0 {
		names = []string{"model"}
	}
	var asked Dimensions
	for _, name := range names {
		d, err := dimensionNamed(name)
		if err != nil {
			return nil, err
		}
		asked = append(asked, d)
	}

	var by Dimensions
	hasRepository := asked.Has("project") || asked.Has("checkout") // Either tells branches apart as well.
	for _, d := range asked {
		if d.needs != "" && (d.needs != "workspace" || !hasRepository) {
			by = by.with(dimensions[Dimensions(dimensions).index(d.needs)])
		}
		by = by.with(d)
	}
	return by, nil
}

// Has reports whether a dimension is among them.
func (by Dimensions) Has(name string) bool { return by.index(name) >= 0 }

// FindTickets has the dimension "ticket", if it is among them, go by another pattern than the default.
func (by Dimensions) FindTickets(pattern *regexp.Regexp) {
	if i := by.index("ticket"); i >= 0 {
		by[i].begin = ticketsBy(pattern)
	}
}

// values gives each dimension's function for one report.
func (by Dimensions) values(work *model.Result) []func(costLine) string {
	values := make([]func(costLine) string, len(by))
	for i, d := range by {
		values[i] = d.value
		if d.begin != nil {
			values[i] = d.begin(work)
		}
	}
	return values
}

func (by Dimensions) index(name string) int {
	return slices.IndexFunc(by, func(d dimension) bool { return d.name == name })
}

// with adds a dimension, unless it is there.
func (by Dimensions) with(d dimension) Dimensions {
	if by.Has(d.name) {
		return by
	}
	return append(by, d)
}

// Names lists the dimensions.
func (by Dimensions) Names() (names []string) {
	for _, d := range by {
		names = append(names, d.name)
	}
	return names
}
