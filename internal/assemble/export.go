package assemble

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
)

// export converts the assembled work to the model. This file says what each field of a fact
// means for each kind, so that nothing downstream has to know.
func (a *assembler) export(prices *pricing.Catalog, space *itemSpace) *model.SessionTree {
	tree := &model.SessionTree{Sessions: make([]*model.Session, len(a.ordered)), Reprice: repricer(prices)}

	// Sessions and items point at each other, so all are allocated before any is filled.
	for i, s := range a.ordered {
		s.exported = new(model.Session)
		tree.Sessions[i] = s.exported
	}
	space.allocate(a.items)

	for _, it := range a.items {
		it.export()
		a.exportResponse(it)
	}
	for _, s := range a.ordered {
		s.export()
		if earlier := a.seal.Sessions[s.id]; earlier != nil {
			s.exported.Earlier = &earlier.State
		}
		s.exported.ReportsWork = a.reportsWork(s)
	}
	tree.RunItems = exportedItems(a.runItems)
	return tree
}

// reportsWork reports whether a session has ever reported a request or a tool call by itself.
func (a *assembler) reportsWork(s *session) bool {
	earlier := a.seal.Sessions[s.id]
	return earlier != nil && earlier.ReportsWork || slices.ContainsFunc(s.turns, (*turn).hasWork)
}

func (t *turn) hasWork() bool { return slices.ContainsFunc(t.items, (*item).isWork) }

func repricer(prices *pricing.Catalog) func(*model.Item, model.Tokens) model.Price {
	return func(it *model.Item, tokens model.Tokens) model.Price {
		r := it.Request
		return prices.Price(&pricing.Request{
			Model: it.Model, Provider: r.Provider, Tier: r.Tier, At: it.When, Tokens: tokens,
			WebSearches: r.WebSearches, USOnly: r.USOnly, IsSum: r.IsSum, Window: r.Price.Window,
		})
	}
}

func (s *session) export() {
	out := s.exported
	*out = model.Session{
		ID:         s.id,
		Title:      s.Title,
		Type:       s.Name,
		Workflow:   s.Series,
		Advisor:    s.Is(fact.Advisor),
		Workspace:  s.Workspace,
		Status:     s.Status,
		Sources:    model.Sources(s.Source),
		Content:    contentOf(&s.Fact),
		Start:      model.Time(s.Start),
		CLIVersion: s.cliVersion(),
		Life:       s.life(),
		Model:      s.Model,
		Effort:     s.Effort,
		Window:     s.Window,
		ParentID:   s.ParentSession,
		Depth:      s.depth,
		ForkedFrom: s.ForkedFrom,
		Turns:      make([]*model.Turn, len(s.turns)),
	}
	if s.parent != nil {
		out.Parent = s.parent.exported
	}
	if s.parentCall != nil {
		out.ParentCall = s.parentCall.exported
	}

	for i, t := range s.turns {
		out.Turns[i] = t.export()
		out.Turns[i].Parent = t.parentTurn().export()
		out.Turns[i].Items = exportedItems(t.items)
	}
}

// cliVersion is what the session's transcript says, or else its telemetry.
func (s *session) cliVersion() string {
	if s.From != "" || len(s.turns) == 0 {
		return s.From
	}
	return s.turns[len(s.turns)-1].Attribute("service.version")
}

// export returns the model of a turn, which may be nil, and makes it on first use. A turn
// that was replaced by its parts is reached only through its span, and gets no Items.
func (t *turn) export() *model.Turn {
	if t == nil {
		return nil
	}
	if t.exported == nil {
		t.exported = &model.Turn{
			Labels:    t.Labels,
			Kind:      t.kind,
			Key:       t.Key,
			Name:      t.Name,
			Title:     t.Title,
			Status:    t.Status,
			Sources:   model.Sources(t.Source),
			Content:   contentOf(t.Fact),
			Start:     model.Time(t.Start),
			End:       model.Time(t.End),
			Seen:      model.Time(t.Seen),
			Last:      model.Time(t.last),
			Failed:    t.Is(fact.Failed),
			Person:    t.Is(fact.Person),
			Announced: t.Is(fact.Announced),
			Implied:   t.implied,
			Failure:   t.failure,
			Skew:      t.skew,
			Session:   t.session.exported,
		}
	}
	return t.exported
}

func exportedItems(items []*item) []*model.Item {
	exported := make([]*model.Item, len(items))
	for i, it := range items {
		exported[i] = it.exported
	}
	return exported
}

// itemSpace holds a tree's items and their commonest parts, so that none needs an allocation of its own.
type itemSpace struct {
	items    []model.Item
	requests []model.Request
	calls    []model.ToolCall
}

// allocate gives each item an empty model, with its Request or its ToolCall.
func (space *itemSpace) allocate(items []*item) {
	var requestCount, callCount int
	for _, it := range items {
		switch it.Kind {
		case fact.Request, fact.MetricPoint:
			requestCount++
		case fact.Tool:
			callCount++
		}
	}

	exported := resize(&space.items, len(items))
	requests := resize(&space.requests, requestCount)
	calls := resize(&space.calls, callCount)
	for i, it := range items {
		it.exported = &exported[i]
		switch it.Kind {
		case fact.Request, fact.MetricPoint:
			it.exported.Request = &requests[0]
			requests = requests[1:]
		case fact.Tool:
			it.exported.ToolCall = &calls[0]
			calls = calls[1:]
		}
	}
}

// clear makes the space ready for another tree.
func (space *itemSpace) clear() {
	clear(space.items)
	clear(space.requests)
	clear(space.calls)
}

// export completes the model of an item.
func (it *item) export() {
	out := it.exported
	out.Kind = model.ItemKind(it.Kind) // The kinds and the sources have the same values in both packages.
	out.Sources = model.Sources(it.Source)
	out.Failed = it.Is(fact.Failed)
	out.Key = it.Key
	out.Name = it.Name
	out.Title = it.Title
	out.Detail = it.Detail
	out.Status = it.Status
	out.Purpose = it.Purpose
	out.Model = it.Model
	out.Content = contentOf(&it.Fact)
	out.Start = model.Time(it.Start)
	out.End = model.Time(it.End)
	out.When = it.when()
	out.Seen = model.Time(it.Seen)
	out.Turn = it.turn.export()
	if it.parent != nil {
		out.Parent = it.parent.exported
	}

	switch it.Kind {
	case fact.Request, fact.MetricPoint:
		*out.Request = it.request()
	case fact.Tool:
		*out.ToolCall = it.toolCall()
		out.Detail = ""
	case fact.Message, fact.Handoff:
		out.Message = &model.Message{From: it.From, To: it.To}
	case fact.Event:
		if it.Is(fact.LaterPrompt) {
			out.Name = model.LaterPrompt
			out.End = out.Start
		}
	case fact.Todos:
		out.TodoChange = it.todoChange()
	case fact.Task:
		out.TaskChange = &model.TaskChange{ID: it.Series, Runs: it.To, Once: it.Is(fact.Final)}
	case fact.Flow:
		out.Labels = new(it.Labels)
	case fact.Program:
		out.Labels = new(it.Labels)
		out.Program = it.program()
		out.Detail = ""
		out.Content.Output = ""
	case fact.Quota:
		out.Labels = new(it.Labels)
		out.Quota = &model.QuotaReading{
			Quota:   model.Quota{CLI: it.CLI, Account: it.Account, Limit: it.Name, Model: it.Model, Minutes: it.Window},
			Session: it.Series, At: out.Start, BasisPoints: it.BasisPoints, Resets: model.Time(it.Resets),
		}
	}
}

func (it *item) request() model.Request {
	return model.Request{
		ID:           cmp.Or(it.Alias, it.Key),
		Provider:     it.Provider,
		Effort:       it.Effort,
		Tier:         it.Tier,
		Tokens:       it.Tokens,
		WebSearches:  it.WebSearches,
		USOnly:       it.Is(fact.USOnly),
		IsSum:        it.Kind == fact.MetricPoint || it.Is(fact.IsSum),
		CostIsGuess:  it.Is(fact.GuessedCost),
		Price:        it.price,
		ProducerCost: it.Cost,
		FirstToken:   time.Duration(it.FirstToken),
		Billed:       it.isBilled(),
		Final:        it.Is(fact.Final),
		Exclusive:    it.Is(fact.Exclusive),
		Sessionless:  it.Is(fact.Sessionless),
	}
}

func (it *item) toolCall() model.ToolCall {
	call := model.ToolCall{Command: it.Detail, InputHash: it.Series, OutputHash: it.From, OutputBytes: it.OutputBytes}
	call.Server = it.Tier
	if it.To != "" {
		call.Writes = strings.Split(it.To, "\n")
	}
	if it.Is(fact.Commits | fact.OpensPullRequest) {
		call.Deliveries = slices.DeleteFunc(model.ParseDeliveries(it.Effort), func(d model.Delivery) bool {
			if d.Commit != "" { // It stands though a later part of the command fails.
				return !it.Is(fact.Commits)
			}
			return !it.Is(fact.OpensPullRequest) || it.Is(fact.Failed)
		})
	}
	return call
}

func (it *item) todoChange() *model.TodoChange {
	change := &model.TodoChange{Patch: it.Is(fact.Patch)}
	change.Unreadable = json.Unmarshal([]byte(it.Detail), &change.Todos) != nil
	return change
}

// program reads the figures that a program's fact has in place of an output.
func (it *item) program() *model.Program {
	figures := gjson.Parse(it.Content.Output)
	program := &model.Program{
		PID:       it.Series,
		Thread:    it.Detail,
		ParentPID: figures.Get("ppid").Int(),
		CPU:       figures.Get("cpu").Num,
	}
	for _, sample := range figures.Get("samples").Array() {
		milliseconds := func(index string) time.Duration { return time.Duration(sample.Get(index).Int()) * time.Millisecond }
		program.Samples = append(program.Samples, model.ProgramSample{
			At:     model.Time(it.Start).Add(max(milliseconds("0"), 0)),
			CPU:    milliseconds("1"),
			Memory: sample.Get("2").Int(),
		})
	}
	return program
}
