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

type dimension struct {
	name  string
	needs string // Another dimension, without which equal values would not be the same thing.
	value func(s *model.SessionSummary, u *model.Usage, zone *time.Location) string
}

func ofShare(value func(s *model.SessionSummary) string) func(*model.SessionSummary, *model.Usage, *time.Location) string {
	return func(s *model.SessionSummary, _ *model.Usage, _ *time.Location) string { return value(s) }
}

func ofDate(value func(t time.Time) string) func(*model.SessionSummary, *model.Usage, *time.Location) string {
	return func(_ *model.SessionSummary, u *model.Usage, zone *time.Location) string {
		return value(u.Bucket.UTC().In(zone))
	}
}

func ofSubagent(value func(s *model.SessionSummary) string) func(*model.SessionSummary, *model.Usage, *time.Location) string {
	return ofShare(func(s *model.SessionSummary) string {
		if len(s.Lineage) == 0 {
			return ""
		}
		return value(s)
	})
}

var dimensions = []dimension{
	{"model", "", func(_ *model.SessionSummary, u *model.Usage, _ *time.Location) string { return u.Model }},
	{"agent", "", ofShare(func(s *model.SessionSummary) string { return s.Agent })},
	{"role", "", ofShare(func(s *model.SessionSummary) string { return s.Role })},
	{"run", "", ofShare(func(s *model.SessionSummary) string { return s.Run })},
	{"session", "", ofShare(rootOf)},
	{"subagent", "subagent_type", ofSubagent(func(s *model.SessionSummary) string { return s.Session })},
	{"subagent_type", "", ofSubagent(func(s *model.SessionSummary) string { return cmp.Or(s.Type, "subagent") })},
	{"workspace", "", ofShare(func(s *model.SessionSummary) string { return s.Workspace })},
	{"branch", "workspace", ofShare(func(s *model.SessionSummary) string { return s.Branch })},
	{"account", "", ofShare(func(s *model.SessionSummary) string { return s.Account })},
	{"host", "", ofShare(func(s *model.SessionSummary) string { return s.Host })},
	{"cli", "", ofShare(func(s *model.SessionSummary) string { return cmp.Or(s.CLI, s.Service) })},
	{"purpose", "", func(_ *model.SessionSummary, u *model.Usage, _ *time.Location) string { return u.Purpose }},
	{"day", "", ofDate(func(t time.Time) string { return t.Format(time.DateOnly) })},
	{"week", "", ofDate(mondayOf)},
	{"month", "", ofDate(func(t time.Time) string { return t.Format("2006-01") })},
}

// mondayOf counts back in dates, since that Monday may lack this time of day.
func mondayOf(t time.Time) string {
	year, month, day := t.Date()
	return time.Date(year, month, day-(int(t.Weekday())+6)%7, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// DimensionNames lists what cost can be divided by.
func DimensionNames() (names []string) {
	for _, d := range dimensions {
		names = append(names, d.name)
	}
	return names
}

// Dimensions are some of them, in order.
type Dimensions []dimension

// ParseDimensions reads lists such as "day,model". None means by model.
func ParseDimensions(lists ...string) (by Dimensions, err error) {
	var add func(name string) bool
	add = func(name string) bool {
		named := func(d dimension) bool { return d.name == name }
		i := slices.IndexFunc(dimensions, named)
		if i >= 0 && !slices.ContainsFunc(by, named) {
			add(dimensions[i].needs)
			by = append(by, dimensions[i])
		}
		return i >= 0
	}
	for _, name := range strings.Fields(strings.ReplaceAll(strings.ToLower(strings.Join(lists, ",")), ",", " ")) {
		if !add(name) {
			return nil, fmt.Errorf("cost cannot be divided by %q, only by %s", name, strings.Join(DimensionNames(), ", "))
		}
	}
	if len(by) == 0 {
		add("model")
	}
	return by, nil
}

// Names lists the dimensions.
func (by Dimensions) Names() (names []string) {
	for _, d := range by {
		names = append(names, d.name)
	}
	return names
}

// CostOf divides a view's spending. Days are those of a zone, and a week is
// named by its Monday.
func CostOf(v *model.Result, by Dimensions, zone *time.Location) *Cost {
	type tally struct {
		keys []string
		model.Sum
	}
	var total model.Sum
	var ordered []*tally
	tallies := map[string]*tally{}
	keys := make([]string, len(by))
	for _, s := range v.Sessions {
		addUsage(&total, s)
		for i := range s.Usage {
			for j, d := range by {
				keys[j] = d.value(s, &s.Usage[i], zone)
			}
			t := entry(tallies, strings.Join(keys, "\x00\x01"))
			t.Add(&s.Usage[i].Sum)
			if t.keys == nil {
				t.keys, ordered = slices.Clone(keys), append(ordered, t)
			}
		}
	}
	slices.SortFunc(ordered, func(a, b *tally) int { return slices.Compare(a.keys, b.keys) })
	c := &Cost{About: Describe(v), By: by.Names(), Rows: make([]Row, len(ordered)), Totals: totalOf(v, &total)}
	for i, t := range ordered {
		c.Rows[i] = Row{make(map[string]string, len(by)), spendingOf(&t.Sum)}
		for j, name := range c.By {
			c.Rows[i].Keys[name] = t.keys[j]
		}
	}
	return c
}
