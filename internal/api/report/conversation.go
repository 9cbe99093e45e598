package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
	"github.com/hmz/hmz/query"
)

// A Conversation is a page of one session's turns, to be read.
type Conversation struct {
	About
	Session    string   `json:"session"`
	Title      string   `json:"title"`
	Agent      string   `json:"agent"`
	CLI        string   `json:"cli"`
	Workspace  string   `json:"workspace"`
	Branch     string   `json:"branch"`
	Run        string   `json:"run"`
	User       string   `json:"user,omitempty"`
	Parent     string   `json:"parent,omitempty"`      // The session that started a subagent.
	ParentTurn int      `json:"parent_turn,omitempty"` // The number of the turn that did.
	ForkedFrom string   `json:"forked_from,omitempty"` // The session that has the earlier turns.
	Totals     Spending `json:"totals"`                // Of all its selected turns, with their subagents.
	TotalTurns int      `json:"total_turns"`
	Offset     int      `json:"offset"`          // How many turns come before this page.
	Next       int      `json:"next,omitempty"`  // The offset of the next page.
	Focus      int      `json:"focus,omitempty"` // The number of the turn that was asked for.
	Turns      []Turn   `json:"turns"`
}

// A Turn is one prompt and all that came of it. Its session and Key are a timeline.Ref.
type Turn struct {
	Number  int       `json:"number"` // From 1, within its session, whatever is selected.
	Key     string    `json:"key"`    // Empty if the timeline has only its parts.
	Agent   string    `json:"agent"`
	Run     string    `json:"run"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end,omitzero"`
	Seconds float64   `json:"seconds"` // Up to its latest sign of life, while it is open.
	Status  string    `json:"status,omitempty"`
	Failed  bool      `json:"failed,omitempty"`
	Models  []string  `json:"models"`

	Spending // With that of its subagents.

	Parts     []Part     `json:"parts"`
	Asides    []Aside    `json:"asides"`
	Subagents []Subagent `json:"subagents"` // Those that no call among its parts started.
}

// A Part is one piece of a conversation. A call and its result have the same Key.
type Part struct {
	Kind string    `json:"kind"`
	Role string    `json:"role"`
	Text string    `json:"text"`
	Key  string    `json:"key"`
	Time time.Time `json:"time"`
	// Bytes is the size of a tool's stored text, which is more than that of Text if it is Cut.
	Bytes int  `json:"bytes,omitempty"`
	Cut   bool `json:"cut,omitempty"`

	Name      string     `json:"name,omitempty"`  // The tool.
	Title     string     `json:"title,omitempty"` // One line about the call.
	Seconds   *float64   `json:"seconds,omitempty"`
	Failed    bool       `json:"failed,omitempty"`
	Edits     []Edit     `json:"edits,omitempty"`
	Subagents []Subagent `json:"subagents,omitempty"`
}

// An Aside is something that happened in a turn, but is no part of what the model was told and said.
type Aside struct {
	Kind   string    `json:"kind"`
	Before int       `json:"before"` // The index of the part that it comes before. It may be that after the last.
	Key    string    `json:"key"`
	Time   time.Time `json:"time"`
	Title  string    `json:"title"`
	Text   string    `json:"text"`
	Cut    bool      `json:"cut,omitempty"`
	Failed bool      `json:"failed,omitempty"`
}

// A Subagent is the turns that one turn, or one of its calls, set off in another session.
type Subagent struct {
	Session    string `json:"session"`
	Type       string `json:"type"`
	Title      string `json:"title"`
	TotalTurns int    `json:"total_turns"` // More than Turns has, if those are only the first.
	Turns      []Turn `json:"turns"`

	Spending
}

// ConversationOptions pick the turns of a Conversation. At most one of Turn, Last, Around and Key is set.
type ConversationOptions struct {
	IsWithheld bool // The reader may not see its text. The service sets this.

	Turn   int    // Only the turn of this number.
	Last   int    // The last so many.
	Around int    // The page that has the turn of this number.
	Key    string // The page that has this slice of the timeline.
	Page   Page
	Brief  bool // Cut tools' text, and diffs, to briefBytes.
}

const (
	briefBytes       = 2000
	maxSubagentTurns = 20 // That are shown in place.
)

// ConversationOf reads one session of a tree. Its errors are query.ErrNotFound.
func ConversationOf(work *model.Result, tree *model.SessionTree, id string, o ConversationOptions) (*Conversation, error) {
	at := slices.IndexFunc(tree.Sessions, func(s *model.Session) bool { return s.ID == id })
	if at < 0 {
		return nil, fmt.Errorf("%w: nothing of session %s can be read", query.ErrNotFound, id)
	}
	session := tree.Sessions[at]
	r := conversationReader{outline: outlineOf(work, tree), brief: o.Brief}
	turns := slices.DeleteFunc(slices.Clone(session.Turns), func(t *model.Turn) bool { return !r.shows(t) })
	c := &Conversation{About: Describe(work), TotalTurns: len(turns), Turns: []Turn{}}
	r.describe(c, session, turns)

	page, err := r.pageOf(c, turns, o)
	if err != nil {
		return nil, err
	}
	c.Offset = min(page.Offset, len(turns))
	if o.Turn > 0 || o.Last > 0 { // That the rest is left out needs no note.
		turns, c.Next = PageOf(turns, page)
	} else {
		turns, c.Next = cut(turns, page, "turns", &c.About)
	}
	for _, t := range turns {
		c.Turns = append(c.Turns, r.turn(t))
	}
	if o.IsWithheld {
		c.Notes = append(c.Notes, "only its owner and admins can read this session's text")
	} else if len(turns) > 0 && !slices.ContainsFunc(session.Turns, hasText) {
		c.Notes = append(c.Notes, "no text is stored for this session: it was not sent, not kept (--content=none), or pruned")
	}
	return c, nil
}

func hasText(t *model.Turn) bool {
	isWritten := func(it *model.Item) bool { return it.Content != model.Content{} }
	return t.Content != model.Content{} || slices.ContainsFunc(t.Items, isWritten)
}

type conversationReader struct {
	*outline
	brief bool
}

// describe fills in what is true of the whole session. Its labels are those of its latest turn.
func (r conversationReader) describe(c *Conversation, s *model.Session, turns []*model.Turn) {
	c.Session = s.ID
	c.Title = titleOf(s)
	c.ForkedFrom = s.ForkedFrom
	if s.Parent != nil {
		c.Parent = s.Parent.ID
	}
	var sum model.Sum
	for _, t := range s.Turns {
		r.addSpent(&sum, t)
	}
	c.Totals = totalOf(r.work, &sum)
	if len(turns) == 0 {
		return
	}
	latest := turns[len(turns)-1]
	c.Agent = latest.Agent
	c.User = latest.User
	c.CLI = cmp.Or(latest.CLI, latest.Service)
	c.Workspace = latest.Workspace
	c.Branch = latest.Branch
	c.Run = latest.Run
	c.ParentTurn = r.numbers[r.starter(turns[0])]
}

// titleOf is a session's own title, or else the start of its first prompt.
func titleOf(s *model.Session) string {
	title := s.Task()
	for _, t := range s.Turns {
		if title != "" {
			break
		}
		title = t.Title
	}
	return title
}

// pageOf finds the page that the options ask for, and sets the conversation's Focus.
func (r conversationReader) pageOf(c *Conversation, turns []*model.Turn, o ConversationOptions) (Page, error) {
	var at int
	switch number := max(o.Turn, o.Around); {
	case o.Last > 0:
		return Page{Offset: max(len(turns)-o.Last, 0)}, nil
	case number > 0:
		at = slices.IndexFunc(turns, func(t *model.Turn) bool { return r.numbers[t] == number })
		if at < 0 {
			return Page{}, fmt.Errorf("%w: session %s has no turn %d: %s", query.ErrNotFound, c.Session, number, r.rangeOf(turns))
		}
	case o.Key != "":
		at = slices.IndexFunc(turns, func(t *model.Turn) bool { return hasSlice(t, o.Key) })
		if at < 0 { // Such as the slice of the whole session.
			return Page{Limit: o.Page.Limit}, nil
		}
	default:
		return o.Page, nil
	}
	c.Focus = r.numbers[turns[at]]
	switch {
	case o.Turn > 0:
		return Page{Offset: at, Limit: 1}, nil
	case o.Page.Limit == 0:
		return Page{}, nil
	}
	return Page{Offset: at - at%o.Page.Limit, Limit: o.Page.Limit}, nil
}

func (r conversationReader) rangeOf(turns []*model.Turn) string {
	if len(turns) == 0 {
		return "it has none"
	}
	return fmt.Sprintf("its turns are %d to %d", r.numbers[turns[0]], r.numbers[turns[len(turns)-1]])
}

func hasSlice(t *model.Turn, key string) bool {
	isIt := func(it *model.Item) bool { return timeline.ItemRef(it).Key == key }
	return timeline.TurnRef(t).Key == key || slices.ContainsFunc(t.Items, isIt)
}

func (r conversationReader) turn(t *model.Turn) Turn {
	var sum model.Sum
	r.addSpent(&sum, t)
	end := r.work.Range.End(t.End)
	out := Turn{
		Number:   r.numbers[t],
		Key:      keyOf(t, nil),
		Agent:    t.Agent,
		Run:      t.Run,
		Start:    t.Start.UTC(),
		End:      end.UTC(),
		Seconds:  seconds(cmp.Or(end, min(t.Last, r.work.Until)).Sub(t.Start)),
		Models:   modelsOfTurn(t),
		Spending: spendingOf(&sum),
		Parts:    []Part{},
		Asides:   []Aside{},
	}
	if end != 0 {
		out.Status = t.Status
		out.Failed = t.Failed || t.Status == model.StatusFailed
	}
	started := slices.Clone(r.started[t])
	parts := r.partsOf(t)
	for _, p := range parts {
		part := r.part(t, p)
		if p.Kind == model.PartToolCall {
			var own []*model.Turn
			own, started = splitByCall(started, p.Item)
			part.Subagents = r.subagents(own)
		}
		out.Parts = append(out.Parts, part)
	}
	out.Subagents = r.subagents(started)
	for _, aside := range r.asidesOf(t, parts) {
		aside.Text, aside.Cut = r.shorten(aside.Text)
		out.Asides = append(out.Asides, aside)
	}
	return out
}

func modelsOfTurn(t *model.Turn) []string {
	names := []string{}
	for _, it := range t.Items {
		if it.Kind != model.KindRequest || it.Purpose != "" {
			continue
		}
		name := cmp.Or(it.Request.Price.Model, it.Model)
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (r conversationReader) part(t *model.Turn, p model.Part) Part {
	out := Part{Kind: string(p.Kind), Role: p.Role(), Text: p.Text, Key: keyOf(t, p.Item), Time: timeOfPart(t, p).UTC()}
	if p.Role() != "tool" && p.Kind != model.PartToolCall {
		return out
	}
	call := p.Item
	out.Name = call.Name
	out.Title = call.Title
	out.Bytes = len(p.Text)
	out.Text, out.Cut = r.shorten(p.Text)
	if r.work.Range.End(call.End) != 0 {
		out.Seconds = new(seconds(call.End.Sub(call.Start)))
		out.Failed = call.Failed
	}
	if p.Kind == model.PartToolCall {
		out.Edits = editsOf(call)
		for i := range out.Edits {
			out.Edits[i].Diff, out.Edits[i].Cut = r.shorten(out.Edits[i].Diff)
		}
	}
	return out
}

// shorten keeps the start of a long text, if the conversation is brief. The text was masked when it was stored.
func (r conversationReader) shorten(text string) (_ string, isCut bool) {
	if !r.brief || len(text) <= briefBytes {
		return text, false
	}
	return strings.ToValidUTF8(text[:briefBytes], ""), true
}

// splitByCall separates the subagents' turns that a call started from the rest.
func splitByCall(turns []*model.Turn, call *model.Item) (own, rest []*model.Turn) {
	for _, t := range turns {
		if t.Session.ParentCall == call {
			own = append(own, t)
		} else {
			rest = append(rest, t)
		}
	}
	return own, rest
}

// subagents groups turns by their sessions. Those of one session follow each other.
func (r conversationReader) subagents(turns []*model.Turn) []Subagent {
	list := []Subagent{}
	for len(turns) > 0 {
		s := turns[0].Session
		subagent := Subagent{Session: s.ID, Type: s.Type, Title: titleOf(s), Turns: []Turn{}}
		var sum model.Sum
		for ; len(turns) > 0 && turns[0].Session == s; turns = turns[1:] {
			r.addSpent(&sum, turns[0])
			if !r.shows(turns[0]) {
				continue
			}
			subagent.TotalTurns++
			if subagent.TotalTurns <= maxSubagentTurns {
				subagent.Turns = append(subagent.Turns, r.turn(turns[0]))
			}
		}
		subagent.Spending = spendingOf(&sum)
		if subagent.TotalTurns > 0 {
			list = append(list, subagent)
		}
	}
	return list
}
