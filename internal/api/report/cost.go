package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
)

// Cost is spending, divided by some dimensions.
type Cost struct {
	About
	By       []string  `json:"by"`
	Rows     []Row     `json:"rows"`
	Totals   Spending  `json:"totals"`
	Requests []Request `json:"requests,omitzero"` // If they were asked for.

	// These are set by Cut.
	TotalRows     int  `json:"total_rows"`               // On all pages.
	TotalRequests *int `json:"total_requests,omitempty"` // The same, if they were asked for.
	Next          int  `json:"next,omitempty"`           // The offset of the next page, if there is one.
}

// A Row is the spending that has one value of each dimension. In JSON each
// dimension is a key of the row itself.
type Row struct {
	Keys map[string]string `json:"-"`
	Spending
}

// MarshalJSON implements json.Marshaler.
func (r Row) MarshalJSON() ([]byte, error) {
	keys, _ := json.Marshal(r.Keys) // Strings always encode.
	rest, err := json.Marshal(r.Spending)
	if err != nil || len(r.Keys) == 0 {
		return rest, err
	}
	return slices.Concat(keys[:len(keys)-1], []byte(","), rest[1:]), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Row) UnmarshalJSON(text []byte) error {
	var fields map[string]any
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	r.Keys = map[string]string{}
	for name, value := range fields {
		if key, ok := value.(string); ok {
			r.Keys[name] = key
		}
	}
	return json.Unmarshal(text, &r.Spending)
}

// A dimension is something that cost can be divided by.
type dimension struct {
	name  string
	needs string // Another dimension, without which equal values would not be the same thing.
	value func(costLine) string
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
	{name: "session", value: func(l costLine) string { return rootOf(l.SessionSummary) }},
	{name: "subagent", needs: "subagent_type", value: func(l costLine) string { return l.ifSubagent(l.Session) }},
	{name: "subagent_type", value: func(l costLine) string { return l.ifSubagent(cmp.Or(l.Type, "subagent")) }},
	{name: "workspace", value: func(l costLine) string { return l.Workspace }},
	{name: "branch", needs: "workspace", value: func(l costLine) string { return l.Branch }},
	{name: "account", value: func(l costLine) string { return l.Account }},
	{name: "host", value: func(l costLine) string { return l.Host }},
	{name: "cli", value: func(l costLine) string { return cmp.Or(l.CLI, l.Service) }},
	{name: "purpose", value: func(l costLine) string { return l.usage.Purpose }},
	{name: "day", value: func(l costLine) string { return l.date().Format(time.DateOnly) }},
	{name: "week", value: func(l costLine) string { return mondayOf(l.date()) }},
	{name: "month", value: func(l costLine) string { return l.date().Format("2006-01") }},
}

// mondayOf counts back in dates, since that Monday may lack this time of day.
func mondayOf(t time.Time) string {
	year, month, day := t.Date()
	return time.Date(year, month, day-(int(t.Weekday())+6)%7, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// DimensionNames lists what cost can be divided by.
func DimensionNames() []string { return Dimensions(dimensions).Names() }

// Dimensions are some of them, in order.
type Dimensions []dimension

// ParseDimensions reads lists such as "day,model". None means by model.
func ParseDimensions(lists ...string) (Dimensions, error) {
	names := strings.Fields(strings.ReplaceAll(strings.ToLower(strings.Join(lists, ",")), ",", " "))
	if len(names) == 0 {
		names = []string{"model"}
	}

	var by Dimensions
	for _, name := range names {
		if Dimensions(dimensions).index(name) < 0 {
			return nil, fmt.Errorf("cost cannot be divided by %q, only by %s", name, strings.Join(DimensionNames(), ", "))
		}
		by = by.with(name)
	}
	return by, nil
}

func (by Dimensions) index(name string) int {
	return slices.IndexFunc(by, func(d dimension) bool { return d.name == name })
}

// with adds a dimension, after any that it needs, unless it is there.
func (by Dimensions) with(name string) Dimensions {
	if name == "" || by.index(name) >= 0 {
		return by
	}
	d := dimensions[Dimensions(dimensions).index(name)]
	return append(by.with(d.needs), d)
}

// Names lists the dimensions.
func (by Dimensions) Names() (names []string) {
	for _, d := range by {
		names = append(names, d.name)
	}
	return names
}

// CostOf divides the selected spending. Days are those of a zone, and a week is
// named by its Monday.
func CostOf(work *model.Result, by Dimensions, zone *time.Location) *Cost {
	type tally struct {
		keys       []string
		hasSkipped bool
		model.Sum
	}
	var total model.Sum
	var ordered []*tally
	tallies := map[string]*tally{}
	keys := make([]string, len(by))
	for _, s := range work.Sessions {
		addUsage(&total, s)
		for i := range s.Usage {
			for j, d := range by {
				keys[j] = d.value(costLine{SessionSummary: s, usage: &s.Usage[i], zone: zone})
			}
			t := entry(tallies, strings.Join(keys, "\x00\x01"))
			t.Add(&s.Usage[i].Sum)
			t.hasSkipped = t.hasSkipped || s.Unread > 0
			if t.keys == nil {
				t.keys = slices.Clone(keys)
				ordered = append(ordered, t)
			}
		}
	}
	slices.SortFunc(ordered, func(a, b *tally) int { return slices.Compare(a.keys, b.keys) })

	c := &Cost{About: Describe(work), By: by.Names(), Rows: make([]Row, len(ordered)), Totals: totalOf(work, &total)}
	for i, t := range ordered {
		c.Rows[i] = Row{make(map[string]string, len(by)), spendingOf(&t.Sum)}
		c.Rows[i].IsFloor = c.Rows[i].IsFloor || t.hasSkipped
		for j, name := range c.By {
			c.Rows[i].Keys[name] = t.keys[j]
		}
	}
	return c
}
