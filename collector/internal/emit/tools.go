package emit

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A ToolCall is a call of a tool, with its result if that is known.
type ToolCall struct {
	ID, Alias, Parent string
	LocalID           bool
	Start, End        model.Time

	Name   string
	Input  string  // Usually JSON.
	Server string  // The MCP server whose tool it is.
	Title  *string // If set, what to show in place of the most telling argument.
	Output string
	Failed bool

	OutputBytes int64            // The size of the output, where the producer gives that and not all of the text.
	Made        []model.Delivery // The commits and pull requests that the producer says it made.
	Plain       bool             // It is known to make no others, so its output need not be searched.

	Agent    string // The type of subagent that it asks for.
	ByScript bool   // A script made the call and not the model, so it counts as a plain step.
	Script   string // With ByScript: the tool that ran the script, whose call fails if this one does.
}

// ToolCall states a call, and returns its title.
func (w Writer) ToolCall(c ToolCall) string { return w.toolCall(&c, fact.Stated) }

// ToolCallHint says of a call what may be said better elsewhere, and returns its title.
func (w Writer) ToolCallHint(c ToolCall) string { return w.toolCall(&c, fact.Guessed) }

// TimedToolCall states a call as the producer measured it.
func (w Writer) TimedToolCall(c ToolCall) { w.toolCall(&c, fact.Measured) }

func (w Writer) toolCall(c *ToolCall, rank uint8) string {
	title, subject, command := summarise(c.Input)
	if c.Title != nil {
		title = mask.Title(*c.Title)
	}
	f := fact.Fact{
		Kind:        fact.Tool,
		Confidence:  rank,
		Key:         c.ID,
		Alias:       c.Alias,
		ParentKey:   c.Parent,
		Name:        c.Name,
		Title:       title,
		Detail:      subject,
		Provider:    c.Agent,
		Start:       int64(c.Start),
		End:         int64(c.End),
		OutputBytes: max(c.OutputBytes, 0),
		Content:     fact.Content{Input: c.Input, Output: c.Output},
	}
	f.Tier = c.Server
	if c.ByScript {
		f.Kind = fact.Step
		f.Provider = c.Script
	} else {
		f.Flags = deliveryFlags(c.Name, command)
		setDeliveries(&f, c)
	}
	f.Set(fact.NoStableID, c.LocalID)
	f.Set(fact.Failed, c.Failed)
	w.add(&f)
	return title
}

// A ToolResult is the end of a call that was stated before.
type ToolResult struct {
	Call   string
	Alias  string // Another ID of the call.
	At     model.Time
	Output string
	Failed bool
	// These are as for a ToolCall.
	Made  []model.Delivery
	Plain bool
}

// ToolResult states the end of a call.
func (w Writer) ToolResult(r ToolResult) {
	w.ToolCall(ToolCall{ID: r.Call, Alias: r.Alias, End: r.At, Output: r.Output, Failed: r.Failed, Made: r.Made, Plain: r.Plain})
}

// ToolExecution states that a span is the running of a call, so that what lies in the span lies in
// the call. It leaves the call's session to the call. w must have an origin.
func (w Writer) ToolExecution(span, call string, failed bool) {
	f := fact.Fact{
		Kind: fact.Tool, Flags: fact.NoStableID, Key: span, Alias: call, LinkKey: w.session, Trace: w.origin.Trace,
	}
	f.Set(fact.Failed, failed)
	w.addAlone(&f)
}

// argumentRanks orders the arguments that say most about a tool call, from 1 for the best.
var argumentRanks = func() map[string]int {
	ranks := map[string]int{}
	for i, name := range strings.Fields(`description command cmd file_path filePath path pattern query url subject
		task_name task target objective summary prompt message input`) {
		ranks[name] = i + 1
	}
	return ranks
}()

// argumentSeparators turns a JSON list of arguments into words.
var argumentSeparators = strings.NewReplacer(`","`, " ", `", "`, " ", `\n`, "\n")

// CallTitle is the title that a call with some input has.
func CallTitle(input string) string {
	title, _, _ := summarise(input)
	return title
}

// summarise finds a call's title and, if that is something else, its command or file.
// It also returns the whole of its command or script, unmasked.
func summarise(input string) (title, subject, command string) {
	arguments := rawjson.Parse(input)
	if !arguments.IsObject() {
		return mask.Title(input), "", input
	}

	best := len(argumentRanks) + 1
	for key, value := range arguments.Fields() {
		rank := argumentRanks[key]
		if rank == 0 {
			continue
		}
		text := value.Text()
		for argument := range value.Items() { // A command as a shell's arguments.
			text = argument.Text()
		}
		if key == "command" || key == "cmd" {
			command = text
			if value.IsList() {
				command = argumentSeparators.Replace(value.Raw())
			}
		}
		if rank < best && strings.TrimSpace(text) != "" {
			best = rank
			title = text
		}
		if rank > argumentRanks["description"] && rank <= argumentRanks["path"] {
			subject = cmp.Or(subject, text)
		}
	}

	if subject == title {
		subject = ""
	}
	return mask.Title(title), mask.Title(subject), command
}

// A Step is a piece of work with no further meaning.
type Step struct {
	ID, Parent    string
	Start, End    model.Time
	Name, Title   string
	Input, Output string
	Failed        bool
	Script        string // As for a ToolCall.
}

// Step states a step.
func (w Writer) Step(s Step) {
	f := fact.Fact{
		Kind:       fact.Step,
		Confidence: fact.Stated,
		Key:        s.ID,
		ParentKey:  s.Parent,
		Name:       s.Name,
		Provider:   s.Script,
		Title:      mask.Title(s.Title),
		Start:      int64(s.Start),
		End:        int64(s.End),
		Content:    fact.Content{Input: s.Input, Output: s.Output},
	}
	f.Set(fact.Failed, s.Failed)
	w.add(&f)
}

// A Wait is time spent waiting on a person.
type Wait struct {
	ID         string
	Cause      string // In place of ID: the call or request that waits.
	Parent     string
	Start, End model.Time
	Tool       string // What it is about.
	Question   string
	Input      string // In place of Question: that of the call which is to be approved.
	HoldsTurn  bool   // It begins as its turn ends, and keeps that open.
}

// maxAsked is the bytes that are kept of a command or a question that waits for a person.
const maxAsked = 2000

// Wait states the start of a wait, its end, or both.
func (w Writer) Wait(wait Wait) {
	f := fact.Fact{
		Kind:       fact.Wait,
		Confidence: fact.Stated,
		Key:        dependentKey(wait.ID, wait.Cause, "wait"),
		ParentKey:  wait.Parent,
		Name:       wait.Tool,
		Title:      mask.Title(wait.Question),
		Start:      int64(wait.Start),
		End:        int64(wait.End),
	}
	whole := wait.Question
	if wait.Input != "" {
		f.Title, f.Detail, whole = summarise(wait.Input)
	}
	if strings.HasSuffix(cmp.Or(f.Detail, f.Title), "…") { // The end of a command may be what matters.
		f.Detail = cmp.Or(strings.Join(strings.Fields(mask.Truncate(whole, maxAsked)), " "), f.Detail)
	}
	f.Set(fact.HoldsTurn, wait.HoldsTurn)
	w.add(&f)
}
