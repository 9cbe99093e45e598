package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/jsonstring"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/timeline"
)

// An outline numbers the turns of a tree, and says where its subagents belong. Conversations
// and searches share it, so that a hit names the turn that shows it.
type outline struct {
	work    *model.Result
	numbers map[*model.Turn]int
	started map[*model.Turn][]*model.Turn // The turns of subagents that each turn set off.
	// loose has the items that came between turns, such as a compaction, under the turn before them.
	loose map[*model.Turn][]*model.Item
}

func outlineOf(work *model.Result, tree *model.SessionTree) *outline {
	o := &outline{
		work:    work,
		numbers: map[*model.Turn]int{},
		started: map[*model.Turn][]*model.Turn{},
		loose:   map[*model.Turn][]*model.Item{},
	}
	for _, s := range tree.Sessions {
		o.number(s)
		for _, t := range s.Turns {
			starter := o.starter(t)
			if starter != nil {
				o.started[starter] = append(o.started[starter], t)
			}
		}
	}
	return o
}

// number counts a session's turns. What only stands in for a turn is one if it has work, or if there is no other.
func (o *outline) number(s *model.Session) {
	isTurn := func(t *model.Turn) bool {
		return t.Kind == model.Normal || t.Kind == model.Continued || slices.ContainsFunc(t.Items, (*model.Item).IsWork)
	}
	if len(s.Turns) == 0 {
		return
	}
	latest := s.Turns[max(slices.IndexFunc(s.Turns, isTurn), 0)]
	count := 0
	for _, t := range s.Turns {
		if t == latest || isTurn(t) {
			count++
			o.numbers[t] = count
			latest = t
		} else {
			o.loose[latest] = append(o.loose[latest], t.Items...)
		}
	}
}

// starter is the numbered turn that set off a subagent's turn: the known one, or else the latest before it.
func (o *outline) starter(t *model.Turn) *model.Turn {
	above := t.Session.Parent
	if above == nil {
		return nil
	}
	if t.Parent != nil && t.Parent.Session == above && o.numbers[t.Parent] > 0 {
		return t.Parent
	}
	var starter *model.Turn
	for _, candidate := range above.Turns {
		if starter != nil && candidate.Start > t.Start {
			break
		}
		if o.numbers[candidate] > 0 {
			starter = candidate
		}
	}
	return starter
}

// shows reports whether a turn is numbered and selected.
func (o *outline) shows(t *model.Turn) bool {
	return o.numbers[t] > 0 && o.work.HoldsTurn(t) && o.work.Range.Meets(t.Start, max(t.Start, t.Last))
}

// addSpent adds what a turn and its subagents spent. What was spent between turns counts in the one before.
func (o *outline) addSpent(sum *model.Sum, t *model.Turn) {
	if o.numbers[t] > 0 && o.work.HoldsTurn(t) {
		for _, it := range slices.Concat(t.Items, o.loose[t]) {
			own := o.work.Range.Sum(it)
			sum.Add(&own)
		}
	}
	for _, below := range o.started[t] {
		o.addSpent(sum, below)
	}
}

// partsOf lists the parts of a turn that were known at the moment asked about.
func (o *outline) partsOf(t *model.Turn) []model.Part {
	return slices.DeleteFunc(t.Parts(), func(p model.Part) bool { return o.isYetToCome(timeOfPart(t, p)) })
}

func (o *outline) isYetToCome(at model.Time) bool { return o.work.Range.End(at) != at }

// timeOfPart is when a prompt came or a call began, or else when the part was complete.
func timeOfPart(t *model.Turn, p model.Part) model.Time {
	start, end := t.Start, cmp.Or(t.End, t.Last)
	if p.Item != nil {
		start, end = p.Item.Start, p.Item.End
	}
	if p.Kind == model.PartPrompt || p.Kind == model.PartToolCall {
		return cmp.Or(start, end, t.Start)
	}
	return cmp.Or(end, start, t.Start)
}

// keyOf is the timeline's key for an item, or with none for its turn.
func keyOf(t *model.Turn, it *model.Item) string {
	switch {
	case it != nil:
		return timeline.ItemRef(it).Key
	case t.Kind == model.Synthetic:
		return ""
	}
	return timeline.TurnRef(t).Key
}

// The kinds of Aside.
const (
	AsideError       = "error"
	AsideMessage     = "message"
	AsideEvent       = "event"
	AsideStep        = "step"
	AsideSideRequest = "side_request"
)

// asidesOf lists what else happened in a turn, but not text that its parts already have.
func (o *outline) asidesOf(t *model.Turn, parts []model.Part) (asides []Aside) {
	for _, it := range slices.Concat(t.Items, o.loose[t]) {
		aside := asideOf(it)
		if aside.Kind == "" || o.isYetToCome(it.Start) {
			continue
		}
		mayRepeat := aside.Kind == AsideMessage || aside.Kind == AsideStep || aside.Kind == AsideEvent
		if mayRepeat && repeatsPart(it, parts) {
			continue
		}
		aside.Key = timeline.ItemRef(it).Key
		aside.Time = cmp.Or(it.Start, t.Start).UTC()
		aside.Failed = it.Failed
		aside.Before = len(parts)
		for aside.Before > 0 && timeOfPart(t, parts[aside.Before-1]) > it.Start {
			aside.Before--
		}
		asides = append(asides, aside)
	}
	isErrorSaid := slices.ContainsFunc(asides, func(a Aside) bool { return a.Text == t.Content.Output })
	if t.Failed && t.Content.Output != "" && !isErrorSaid && !o.isYetToCome(t.End) {
		asides = append(asides, Aside{
			Kind: AsideError, Before: len(parts), Key: keyOf(t, nil), Time: cmp.Or(t.End, t.Last).UTC(),
			Title: "the turn failed", Text: t.Content.Output, Failed: true,
		})
	}
	return asides
}

// asideOf has no Kind for an item that is among the parts, or that has nothing to read.
func asideOf(it *model.Item) Aside {
	switch {
	case it.Kind == model.KindRequest && it.Purpose == "" && it.Failed:
		return Aside{Kind: AsideError, Title: "a request failed", Text: cmp.Or(it.Content.Output, it.Title)}
	case it.IsWork() && it.Purpose == "":
		return Aside{}
	}

	input := it.Content.Input
	if it.Kind == model.KindRequest || it.Kind == model.KindOutcome {
		input = "" // It is the conversation, or attributes.
	}
	text := format.Join("\n\n", input, it.Content.Reasoning, it.Content.Output)
	switch {
	case it.Purpose != "" || it.Kind == model.KindOutcome:
		if text != "" {
			return Aside{Kind: AsideSideRequest, Title: it.Purpose, Text: text}
		}
	case it.Kind == model.KindMessage || it.Kind == model.KindHandoff:
		return Aside{Kind: AsideMessage, Title: it.Sender() + " to " + it.Message.To, Text: cmp.Or(text, it.Title)}
	case it.Kind == model.KindEvent && it.Name != model.LaterPrompt:
		return Aside{Kind: AsideEvent, Title: format.Join(": ", slices.Compact([]string{it.Name, it.Title})...), Text: text}
	case it.Kind != model.KindEvent && text != "":
		return Aside{Kind: AsideStep, Title: format.Join(": ", it.Name, it.Title), Text: text}
	}
	return Aside{}
}

// repeatsPart reports whether the parts have all of an item's text, as the call that sends a message does.
func repeatsPart(it *model.Item, parts []model.Part) bool {
	isSaid := func(text string) bool {
		return text == "" || slices.ContainsFunc(parts, func(p model.Part) bool {
			maySendIt := p.Kind == model.PartToolCall && it.Message != nil
			return p.Text == text || maySendIt && strings.Contains(jsonstring.Decode(p.Text), text)
		})
	}
	return it.Content != model.Content{} && isSaid(it.Content.Input) && isSaid(it.Content.Output)
}
