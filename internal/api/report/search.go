package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/search"
)

// Hits are a page of the texts that match a search, newest first.
type Hits struct {
	About
	Hits []Hit `json:"hits"`
	Next int   `json:"next,omitempty"` // The offset of the next page. A search stops once its page is full.
}

// A Hit is one text that matches, at its first match. Its Session and Key are a timeline.Ref.
type Hit struct {
	Session string    `json:"session"`
	Turn    int       `json:"turn"`
	Kind    string    `json:"kind"`
	Time    time.Time `json:"time"`
	Snippet string    `json:"snippet"` // Before, Match and After, joined.
	Before  string    `json:"before"`
	Match   string    `json:"match"`
	After   string    `json:"after"`

	Key       string `json:"key"`
	Name      string `json:"name,omitempty"` // The tool.
	Title     string `json:"title"`          // Of the session.
	Agent     string `json:"agent"`
	CLI       string `json:"cli"`
	Workspace string `json:"workspace"`
	Run       string `json:"run"`
	User      string `json:"user,omitempty"`
	Show      string `json:"show"` // The command that prints it.

	place int // Within its turn.
}

// The kinds of Hit that are neither a Part nor an Aside.
const (
	hitTitle = "title"
	hitInput = "request_input"
)

// HitKinds lists the kinds of Hit.
func HitKinds() []string {
	return []string{
		string(model.PartPrompt), string(model.PartText), string(model.PartReasoning),
		string(model.PartToolCall), string(model.PartToolResult),
		AsideError, AsideMessage, AsideEvent, AsideStep, AsideSideRequest, hitTitle, hitInput,
	}
}

// A Search gathers one page of hits from session trees.
type Search struct {
	Work    *model.Result
	Pattern *search.Pattern
	Kinds   []string // None means all.
	Page    Page

	hits  []Hit
	floor model.Time // Earlier text cannot be on the page.
}

// Add searches a tree, and returns the moment before which no text can be on the page, or zero.
func (s *Search) Add(tree *model.SessionTree) model.Time {
	o := outlineOf(s.Work, tree)
	for _, session := range tree.Sessions {
		found := false
		for _, t := range slices.Backward(session.Turns) {
			if o.shows(t) {
				found = s.addTurn(o, t) || found
			}
		}
		if !found {
			s.addUnshown(o, session)
		}
	}
	s.trim()
	return s.floor
}

// A passage is one text of a turn.
type passage struct {
	kind, text string
	at         model.Time
	key, name  string
	place      int
}

// addTurn reports whether the turn has a hit, or may have one that is too old for the page.
func (s *Search) addTurn(o *outline, t *model.Turn) (found bool) {
	if max(t.Start, t.End, t.Last) < s.floor && len(o.loose[t]) == 0 {
		return true
	}
	parts := o.partsOf(t)
	for i, p := range parts {
		text := passage{kind: string(p.Kind), text: p.Text, at: timeOfPart(t, p), key: keyOf(t, p.Item), place: i}
		if p.Item != nil && p.Item.ToolCall != nil {
			text.name = p.Item.Name
		}
		found = s.add(o, t, text) || found
	}
	for i, a := range o.asidesOf(t, parts) {
		text := passage{kind: a.Kind, text: a.Text, at: model.TimeOf(a.Time), key: a.Key, place: len(parts) + i}
		found = s.add(o, t, text) || found
	}
	if s.Page.Limit > 0 && len(s.hits)/2 > s.Page.Offset+s.Page.Limit {
		s.trim()
	}
	return found
}

// addUnshown looks at a session's title, and at the whole prompts that some producers report with each
// request. Those mostly repeat the conversation, so they give one hit, and only if that has none.
func (s *Search) addUnshown(o *outline, session *model.Session) {
	for _, t := range session.Turns {
		if !o.shows(t) {
			continue
		}
		if o.numbers[t] == 1 && s.add(o, t, passage{kind: hitTitle, text: session.Title, at: t.Start, key: keyOf(t, nil)}) {
			return
		}
		for _, it := range t.Items {
			if it.Kind != model.KindRequest {
				continue
			}
			if s.add(o, t, passage{kind: hitInput, text: it.Content.Input, at: it.Start, key: keyOf(t, it)}) {
				return
			}
		}
	}
}

func (s *Search) add(o *outline, t *model.Turn, p passage) (found bool) {
	if len(s.Kinds) > 0 && !slices.Contains(s.Kinds, p.kind) || !s.Work.Range.Holds(p.at) {
		return false
	}
	find := s.Pattern.Find
	if p.kind == string(model.PartToolCall) {
		find = s.Pattern.FindInArguments
	}
	match, found := find(p.text)
	if !found || p.at < s.floor {
		return found
	}
	// The texts are copied, or each hit would keep all of its tree in memory.
	hit := Hit{
		Session:   strings.Clone(t.Session.ID),
		Turn:      o.numbers[t],
		Kind:      p.kind,
		Time:      p.at.UTC(),
		Key:       strings.Clone(p.key),
		Name:      strings.Clone(p.name),
		Title:     strings.Clone(titleOf(t.Session)),
		Agent:     strings.Clone(t.Agent),
		CLI:       strings.Clone(cmp.Or(t.CLI, t.Service)),
		Workspace: strings.Clone(t.Workspace),
		Run:       strings.Clone(t.Run),
		User:      strings.Clone(t.User),
		place:     p.place,
	}
	hit.Before, hit.Match, hit.After = match.Snippet()
	s.hits = append(s.hits, hit)
	return true
}

// trim sorts the hits, and keeps one more than the page needs, which shows that there is a next.
func (s *Search) trim() {
	needed := s.Page.Offset + s.Page.Limit + 1
	if s.Page.Limit == 0 || needed <= 0 || len(s.hits) < needed {
		return
	}
	slices.SortFunc(s.hits, newestFirst)
	s.hits = s.hits[:needed]
	s.floor = model.TimeOf(s.hits[needed-1].Time)
}

func newestFirst(a, b Hit) int {
	return cmp.Or(b.Time.Compare(a.Time), strings.Compare(a.Session, b.Session), b.Turn-a.Turn, b.place-a.place)
}

// Hits returns the page.
func (s *Search) Hits() *Hits {
	slices.SortFunc(s.hits, newestFirst)
	// Prices and clocks have no bearing on what was said.
	warnings := append([]string{}, slices.Concat(s.Work.Gaps, s.Work.LateGaps, skippedWarnings(s.Work))...)
	result := &Hits{About: About{Selection: s.Work.Name, Notes: append([]string{}, s.Work.Notes...), Warnings: warnings}}
	result.Hits, result.Next = PageOf(append([]Hit{}, s.hits...), s.Page)
	if result.Next > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("there are older hits; the next page begins at offset %d", result.Next))
	}
	for i := range result.Hits {
		hit := &result.Hits[i]
		hit.Snippet = hit.Before + hit.Match + hit.After
		hit.Show = showCommand(hit)
	}
	return result
}

// showCommand unfolds the turn for a hit in text that is otherwise folded.
func showCommand(hit *Hit) string {
	command := fmt.Sprintf("%s --turn %d", format.ShowCommand(hit.Session), hit.Turn)
	if hit.User != "" {
		command += " --user " + format.ShellWord(hit.User)
	}
	if hit.Kind != string(model.PartPrompt) && hit.Kind != string(model.PartText) && hit.Kind != hitTitle {
		command += " --full"
	}
	return command
}
