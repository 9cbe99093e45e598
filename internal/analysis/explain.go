// Package analysis says where a view's time and money went, and what went wrong.
// Its types are the JSON of hmz explain: lists are sorted and never null.
package analysis

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/timeline"
	"github.com/hmz/hmz/internal/view"
)

// A Report explains one view.
type Report struct {
	report.About
	Started time.Time `json:"started,omitzero"`
	Wall    Seconds   `json:"wall_seconds"`
	report.Price
	Tokens       model.Tokens `json:"tokens"`
	CriticalPath Times        `json:"critical_path"` // They add up to Wall.
	Agents       []Agent      `json:"agents"`        // The longest on the path first.
	Slowest      []Slice      `json:"slowest"`       // Requests and tool calls.
	Dearest      []Slice      `json:"dearest"`       // Requests.
	Handovers    []Edge       `json:"handovers"`
	Findings     []Finding    `json:"findings"`
}

// Times divide a length of time by what was being waited for.
type Times struct {
	Model  Seconds `json:"model"`
	Tool   Seconds `json:"tool"`
	Person Seconds `json:"person"`
	Idle   Seconds `json:"idle"`
	Other  Seconds `json:"other,omitempty"`
}

func (t *Times) add(leg Leg) {
	part := &t.Idle
	switch leg.Kind {
	case Model:
		part = &t.Model
	case Tool:
		part = &t.Tool
	case Person:
		part = &t.Person
	case Other:
		part = &t.Other
	}
	*part += between(leg.Start, leg.End)
}

func (t Times) total() Seconds { return t.Model + t.Tool + t.Person + t.Idle + t.Other }

// An Agent is one agent's part of the path and of the cost, with its subagents'.
type Agent struct {
	Name         string      `json:"name"`
	CriticalPath Times       `json:"critical_path"`
	Cost         model.Money `json:"cost_usd"`
}

// A Slice is one of the timeline's.
type Slice struct {
	Name     string      `json:"name"`
	Category string      `json:"category"`
	Agent    string      `json:"agent"`
	Turn     string      `json:"turn"` // The start of its turn's prompt.
	Started  time.Time   `json:"started"`
	Seconds  Seconds     `json:"seconds"`
	Cost     model.Money `json:"cost_usd"`
	timeline.Ref
}

// ranked is how many slices are listed as the slowest, and as the dearest.
const ranked = 5

// Of explains a view.
func Of(v *view.Result) (*Report, error) {
	r := &Report{About: report.Describe(v), Slowest: []Slice{}, Dearest: []Slice{}, Handovers: edgesOf(v), Findings: Findings(v, 0)}
	agents := map[string]*Agent{}
	agent := func(name string) *Agent {
		if agents[name] == nil {
			agents[name] = &Agent{Name: name}
		}
		return agents[name]
	}
	path := NewPath(v)
	r.Started = report.Time(min(path.at, path.last))
	for sheet, err := range timeline.Sheets(v, storage.MetadataOnly) {
		if err != nil {
			return nil, err
		}
		for _, leg := range path.Add(sheet) {
			r.CriticalPath.add(leg)
			agent(leg.Agent).CriticalPath.add(leg)
		}
		for _, s := range sheet.Slices {
			if s.Category == timeline.LLM || s.Category == timeline.Tool {
				r.Slowest = rank(r.Slowest, s, int64(between(s.Start, s.End)), func(s Slice) int64 { return int64(s.Seconds) })
				r.Dearest = rank(r.Dearest, s, int64(s.Sum.Cost), func(s Slice) int64 { return int64(s.Cost) })
			}
		}
	}
	for _, s := range v.Sessions {
		for _, u := range s.Usage {
			r.Cost += u.Cost
			r.IsFloor = r.IsFloor || u.Unpriced > 0
			r.Tokens.Add(u.Tokens)
			agent(s.Agent).Cost += u.Cost
		}
	}
	r.IsFloor = r.IsFloor || v.IsIncomplete()
	delete(agents, "")
	r.Wall = r.CriticalPath.total()
	r.Agents = make([]Agent, 0, len(agents))
	for _, a := range agents {
		r.Agents = append(r.Agents, *a)
	}
	slices.SortFunc(r.Agents, func(a, b Agent) int {
		return cmp.Or(cmp.Compare(b.CriticalPath.total(), a.CriticalPath.total()), strings.Compare(a.Name, b.Name))
	})
	return r, nil
}

// rank puts a slice among the highest, if its score earns it a place.
func rank(highest []Slice, s *timeline.Slice, score int64, scoreOf func(Slice) int64) []Slice {
	i := len(highest)
	for i > 0 && scoreOf(highest[i-1]) < score {
		i--
	}
	if i == ranked || score == 0 {
		return highest
	}
	entry := Slice{s.Name, s.Category, s.Turn.Agent, s.Turn.Title, report.Time(s.Start), between(s.Start, s.End), s.Sum.Cost, s.Ref()}
	return slices.Insert(highest[:min(len(highest), ranked-1)], i, entry)
}
