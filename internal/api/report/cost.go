package report

import (
	"encoding/json"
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

// CostOf divides the selected spending. Days are those of a zone, and a week is
// named by its Monday. To divide by pull request, the work must have its Deliverers.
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
	values := by.values(work)
	for _, s := range work.Sessions {
		addUsage(&total, s)
		for i := range s.Usage {
			for j, value := range values {
				keys[j] = value(costLine{SessionSummary: s, usage: &s.Usage[i], zone: zone})
			}
			t := entry(tallies, strings.Join(keys, "\x00\x01"))
			t.Add(&s.Usage[i].Sum)
			t.hasSkipped = t.hasSkipped || work.LacksSomeOf(s)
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
