package report

import (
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
	ref = timeline.Ref{Session: strings.Clone(ref.Session), Key: strings.Clone(ref.Key)} // Or they would keep the tree's texts in memory.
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
	tools     map[string]*toolRecord
}

// A toolRecord is how the calls to one tool ended.
type toolRecord struct {
	server   string
	calls    int
	failures []Instance
	until    model.Time
	agents   map[string]bool
	runs     map[string]bool
}

func newEvidenceSearch(work *model.Result) *evidenceSearch {
	search := &evidenceSearch{
		work:      work,
		found:     analysis.Findings(work, 0),
		bySession: map[string][]int{},
		tools:     map[string]*toolRecord{},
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
	name := toolName(call)
	record := search.tools[name]
	if record == nil {
		record = &toolRecord{server: mask.Title(analysis.ServerOf(call)), agents: map[string]bool{}, runs: map[string]bool{}}
		search.tools[strings.Clone(name)] = record
	}
	record.calls++
	if call.Failed {
		record.failures = append(record.failures, instanceOf(call))
		record.until = max(record.until, call.End)
		record.agents[strings.Clone(call.Turn.Agent)] = true
		record.runs[strings.Clone(call.Turn.Run)] = true
	}
}

// findings words what was found. Each has its instances, earliest first.
func (search *evidenceSearch) findings() []Finding {
	findings := wordFindings(search.work, search.found)
	for i := range findings {
		findings[i].Instances = earliestFirst(search.instances[i])
	}
	for _, name := range sortedKeys(search.tools) {
		if record := search.tools[name]; analysis.MostlyFails(record.calls, len(record.failures)) {
			findings = append(findings, record.finding(mask.Title(name)))
		}
	}
	return findings
}

func (r *toolRecord) finding(tool string) Finding {
	failures := earliestFirst(r.failures)
	agents := sortedKeys(r.agents)
	f := Finding{
		Kind: analysis.FailingTool,
		Text: fmt.Sprintf("%s failed in %d of its %d calls%s",
			tool, len(failures), r.calls, clause(", on the MCP server ", r.server)),
		Agent: agents[0],
		Since: failures[0].Started,
		Until: r.until.UTC(),
		Evidence: Evidence{
			Subject: tool,
			Count:   int64(len(failures)),
			Share:   ratio(float64(len(failures)), float64(r.calls)),
			Agents:  agents,
		},
		Instances: failures,
	}
	if len(r.runs) == 1 {
		f.Run = sortedKeys(r.runs)[0]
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
