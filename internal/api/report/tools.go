package report

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// Tools says what the calls to each tool took, and what their results cost.
type Tools struct {
	About
	Price                   // Of all the selected work.
	Total      ToolUse      `json:"total"`
	Tools      []Tool       `json:"tools"`          // The dearest to carry first, and then the most called.
	Servers    []ToolServer `json:"servers"`        // In the same order.
	TotalTools int          `json:"total_tools"`    // On all pages.
	Next       int          `json:"next,omitempty"` // The offset of the next page, if there is one.
}

// A Tool is the calls to one.
type Tool struct {
	Name   string `json:"name"`   // As the agent spells it.
	Server string `json:"server"` // Empty unless it is an MCP server's.
	ToolUse
}

// A ToolServer is the calls to all the tools of one MCP server.
type ToolServer struct {
	Name  string `json:"name"`
	Tools int    `json:"tools"`
	ToolUse
}

// ToolUse adds up some calls. Its times are of those that have ended.
type ToolUse struct {
	Calls        int64       `json:"calls"`
	Errors       int64       `json:"errors"`
	Seconds      Seconds     `json:"seconds"`
	P50          Seconds     `json:"p50_seconds"`
	P95          Seconds     `json:"p95_seconds"`
	OutputBytes  int64       `json:"output_bytes"`
	UnsizedCalls int64       `json:"unsized_calls"` // Those that have ended, and that OutputBytes leaves out.
	ResultTokens int64       `json:"result_tokens"` // What the results added to prompts.
	CarriedCost  model.Money `json:"carried_cost_usd"`
	// CarriedIsFloor says that some requests that held the results have no price, or could not be read.
	CarriedIsFloor bool `json:"carried_cost_is_floor"`
}

// A toolTally is a ToolUse in the making.
type toolTally struct {
	ToolUse
	lengths []Seconds
	tools   int
}

func (t *toolTally) addCall(call *model.Item, within model.TimeRange) {
	t.Calls++
	end := within.End(call.End)
	if call.Failed && end == call.End {
		t.Errors++
	}
	if end == 0 {
		return
	}
	t.lengths = append(t.lengths, secondsBetween(call.Start, end))
	size, known := analysis.OutputSize(call)
	t.OutputBytes += size
	if !known {
		t.UnsizedCalls++
	}
}

func (t *toolTally) addCarried(carried *analysis.Carried) {
	t.ResultTokens += carried.Tokens
	t.CarriedCost += carried.Cost
	t.CarriedIsFloor = t.CarriedIsFloor || carried.IsFloor
}

func (t *toolTally) addTool(tool *toolTally) {
	t.tools++
	t.Calls += tool.Calls
	t.Errors += tool.Errors
	t.OutputBytes += tool.OutputBytes
	t.UnsizedCalls += tool.UnsizedCalls
	t.ResultTokens += tool.ResultTokens
	t.CarriedCost += tool.CarriedCost
	t.CarriedIsFloor = t.CarriedIsFloor || tool.CarriedIsFloor
	t.lengths = append(t.lengths, tool.lengths...)
}

func (t *toolTally) finish() ToolUse {
	use := t.ToolUse
	slices.Sort(t.lengths)
	for _, length := range t.lengths {
		use.Seconds += length
	}
	use.P50 = percentile(t.lengths, 50)
	use.P95 = percentile(t.lengths, 95)
	return use
}

// percentile is the least of some sorted lengths that a percentage of them do not exceed.
func percentile(sorted []Seconds, percent int) Seconds {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[(len(sorted)*percent+99)/100-1]
}

// ToolsOf adds up the tool calls of some work. It loads every session tree.
func ToolsOf(work *model.Result) (*Tools, error) {
	tallies, err := tallyTools(work, model.MetadataOnly)
	if errors.Is(err, errNeedsContent) {
		tallies, err = tallyTools(work, model.WithContent)
	}
	if err != nil {
		return nil, err
	}

	r := &Tools{
		About:      Describe(work),
		Price:      TotalPriceOf(work),
		Tools:      []Tool{},
		Servers:    []ToolServer{},
		TotalTools: len(tallies),
	}
	var total toolTally
	servers := map[string]*toolTally{}
	for id, t := range tallies {
		t.CarriedIsFloor = t.CarriedIsFloor || work.IsIncomplete()
		tool := Tool{Name: mask.Text(id.name), Server: mask.Text(id.server), ToolUse: t.finish()}
		r.Tools = append(r.Tools, tool)
		total.addTool(t)
		if tool.Server != "" {
			entry(servers, tool.Server).addTool(t)
		}
	}
	for name, t := range servers {
		r.Servers = append(r.Servers, ToolServer{Name: name, Tools: t.tools, ToolUse: t.finish()})
	}
	r.Total = total.finish()
	slices.SortFunc(r.Tools, func(a, b Tool) int {
		return cmp.Or(compareUse(&a.ToolUse, &b.ToolUse), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Server, b.Server))
	})
	slices.SortFunc(r.Servers, func(a, b ToolServer) int {
		return cmp.Or(compareUse(&a.ToolUse, &b.ToolUse), cmp.Compare(a.Name, b.Name))
	})
	if r.Total.UnsizedCalls > 0 {
		r.Warnings = append(r.Warnings,
			"the sizes leave out "+format.Count(r.Total.UnsizedCalls, "call")+" whose output is empty or was not recorded")
	}
	return r, nil
}

// A toolID tells apart two servers' tools of one name.
type toolID struct{ name, server string }

func toolIDOf(call *model.Item) toolID {
	return toolID{cmp.Or(call.Name, "tool"), analysis.ServerOf(call)}
}

// byTool holds something for each tool.
type byTool[T any] map[toolID]*T

// of is the entry of a call's tool, made if need be.
func (m byTool[T]) of(call *model.Item) *T {
	id := toolIDOf(call)
	if m[id] == nil {
		m[toolID{strings.Clone(id.name), strings.Clone(id.server)}] = new(T) // Or it would keep the tree's texts in memory.
	}
	return m[id]
}

// errNeedsContent says that some call has an output whose size only its text can tell.
var errNeedsContent = errors.New("the size of an output was not stored")

func tallyTools(work *model.Result, depth model.Depth) (byTool[toolTally], error) {
	tallies := byTool[toolTally]{}
	for tree, err := range work.Trees(depth) {
		if err != nil {
			return nil, err
		}
		for _, s := range tree.Sessions {
			for call := range selectedCalls(work, s) {
				if depth == model.MetadataOnly && call.ToolCall.OutputBytes == 0 && call.ToolCall.OutputHash != "" {
					return nil, errNeedsContent
				}
				tallies.of(call).addCall(call, work.Range)
			}
			for _, carried := range analysis.CarriedBy(work, tree, analysis.ExchangesOf(s)) {
				tallies.of(carried.Call).addCarried(&carried)
			}
		}
	}
	return tallies, nil
}

func selectedCalls(work *model.Result, s *model.Session) iter.Seq[*model.Item] {
	return func(yield func(*model.Item) bool) {
		for _, t := range s.Turns {
			if !work.HoldsTurn(t) {
				continue
			}
			for _, it := range t.Items {
				if it.Kind == model.KindToolCall && work.Range.Holds(it.When) && !yield(it) {
					return
				}
			}
		}
	}
}

func compareUse(a, b *ToolUse) int {
	return cmp.Or(cmp.Compare(b.CarriedCost, a.CarriedCost), cmp.Compare(b.Calls, a.Calls))
}

// Cut keeps one page of the tools. The servers and the total still cover all.
func (r *Tools) Cut(page Page) { r.Tools, r.Next = cut(r.Tools, page, "tools", &r.About) }
