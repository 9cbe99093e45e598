package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// An Instance refers to a slice of the timeline.
type Instance struct {
	Name    string    `json:"name"`
	Started time.Time `json:"started"`
	timeline.Ref
}

func instanceOf(it *model.Item) Instance {
	return instanceAt(analysis.Instance{Turn: it.Turn, Item: it})
}

func instanceAt(at analysis.Instance) Instance {
	slice := timeline.Slice{Turn: at.Turn, Item: at.Item}
	ref := slice.Ref()
	// The texts are copied, or they would keep all of the tree's in memory.
	ref.Session = strings.Clone(ref.Session)
	ref.Key = strings.Clone(ref.Key)
	if at.Item == nil {
		return Instance{Name: mask.Title("turn" + clause(": ", at.Turn.Title)), Started: at.Turn.Start.UTC(), Ref: ref}
	}
	return Instance{Name: analysis.SubjectOf(at.Item), Started: at.Item.Start.UTC(), Ref: ref}
}

// An evidenceSearch goes through the trees of some work. It finds the instances of the findings
// that the summaries show, and the tools that mostly fail.
type evidenceSearch struct {
	work      *model.Result
	found     []analysis.Finding
	instances [][]Instance     // Of each that was found.
	bySession map[string][]int // Indexes of found.
	tools     byTool[toolRecord]
}

// A toolRecord is how the calls to one tool ended.
type toolRecord struct {
	calls        int
	failures     []Instance
	until        model.Time
	agents, runs []string // Of the failures, sorted.
}

func newEvidenceSearch(work *model.Result) *evidenceSearch {
	search := &evidenceSearch{
		work:      work,
		found:     analysis.Findings(work, 0),
		bySession: map[string][]int{},
		tools:     byTool[toolRecord]{},
	}
	search.instances = make([][]Instance, len(search.found))
	for i := range search.found {
		for _, id := range search.found[i].Sessions() {
			search.bySession[id] = append(search.bySession[id], i)
		}
	}
	return search
}

func (search *evidenceSearch) add(tree *model.SessionTree) {
	for _, s := range tree.Sessions {
		inLoop := map[*model.Item]bool{}
		for _, i := range search.bySession[s.ID] {
			for _, at := range search.found[i].InstancesIn(search.work, s) {
				search.instances[i] = append(search.instances[i], instanceAt(at))
				if search.found[i].Kind == analysis.Loop {
					inLoop[at.Item] = true
				}
			}
		}
		for call := range selectedCalls(search.work, s) {
			// One command that fails in a loop says nothing of the shell that ran it.
			isExplained := inLoop[call] && analysis.ServerOf(call) == ""
			if search.work.Range.End(call.End) != 0 && !isExplained {
				search.addCall(call)
			}
		}
	}
}

func (search *evidenceSearch) addCall(call *model.Item) {
	record := search.tools.of(call)
	record.calls++
	if call.Failed {
		record.failures = append(record.failures, instanceOf(call))
		record.until = max(record.until, call.End)
		record.agents = withName(record.agents, call.Turn.Agent)
		record.runs = withName(record.runs, call.Turn.Run)
	}
}

// withName adds to a sorted set.
func withName(names []string, name string) []string {
	i, found := slices.BinarySearch(names, name)
	if found {
		return names
	}
	return slices.Insert(names, i, strings.Clone(name))
}

// findings words what was found. Each has its instances, earliest first.
func (search *evidenceSearch) findings() []Finding {
	findings := wordFindings(search.work, search.found)
	for i := range findings {
		findings[i].Instances = earliestFirst(search.instances[i])
	}
	var failing []Finding
	for id, record := range search.tools {
		if analysis.MostlyFails(record.calls, len(record.failures)) {
			failing = append(failing, record.finding(mask.Title(id.name), mask.Title(id.server)))
		}
	}
	slices.SortFunc(failing, func(a, b Finding) int { return cmp.Compare(a.Text, b.Text) })
	return append(findings, failing...)
}

func (r *toolRecord) finding(tool, server string) Finding {
	failures := earliestFirst(r.failures)
	f := Finding{
		Kind: analysis.FailingTool,
		Text: fmt.Sprintf("%s failed in %d of its %d calls%s",
			tool, len(failures), r.calls, clause(", on the MCP server ", server)),
		Agent: r.agents[0],
		Since: failures[0].Started,
		Until: r.until.UTC(),
		Evidence: Evidence{
			Subject: tool,
			Count:   int64(len(failures)),
			Share:   ratio(float64(len(failures)), float64(r.calls)),
			Agents:  r.agents,
		},
		Instances: failures,
	}
	if len(r.runs) == 1 {
		f.Run = r.runs[0]
	}
	if !slices.ContainsFunc(failures, func(other Instance) bool { return other.Session != failures[0].Session }) {
		f.Session = failures[0].Session
	}
	return f
}

func earliestFirst(instances []Instance) []Instance {
	sorted := append([]Instance{}, instances...)
	slices.SortStableFunc(sorted, func(a, b Instance) int { return a.Started.Compare(b.Started) })
	return sorted
}
