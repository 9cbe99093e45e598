package emit

import (
	"cmp"
	"time"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// Usage is the tokens that a producer reported. The zero Usage is no report, which differs from a
// report of no tokens.
type Usage struct {
	tokens    model.Tokens
	reported  bool
	inclusive bool
}

// ExclusiveUsage is usage whose Input leaves out the cached tokens.
func ExclusiveUsage(t model.Tokens) Usage { return Usage{tokens: t, reported: true} }

// InclusiveUsage is usage whose Input is meant to include the cached tokens.
func InclusiveUsage(t model.Tokens) Usage { return Usage{tokens: t, reported: true, inclusive: true} }

// Total is the sum of the counts as they were reported.
func (u Usage) Total() int64 { return u.tokens.Total() }

func (u *Usage) setOn(f *fact.Fact) {
	if u.inclusive {
		f.SetInclusiveUsage(u.tokens)
	} else if u.reported {
		f.SetUsage(u.tokens)
	}
}

// PurposeCompaction is the purpose of a request that summarises the context.
const PurposeCompaction = model.PurposeCompaction

// A Request is a model call, or an attempt at one.
type Request struct {
	ID, Alias, Parent string
	LocalID           bool
	Start, End        model.Time
	Billed            model.Time // When it counts, if not at its start.
	FirstToken        time.Duration

	Model, Provider, Effort, Tier string
	Window                        int64 // Tokens that the context can hold.
	Usage                         Usage
	Cost                          model.Money // The producer's own figure.
	Billing

	Agent           string // What a framework calls the agent.
	Response        Response
	Text, Reasoning string // In place of Response, where the source has joined its blocks.
	Title           string // If set, what to show in place of the start of the response.
	Final           bool   // It ends its turn, unless a tool call follows.
	Failed          bool
	Error           string // Why it failed. It takes the place of Text.

	// These are for a side request, which is no part of the conversation.
	Purpose, Outcome, OutcomeDetail string

	// LinksForks links all the sessions that have a request with this ID.
	LinksForks bool
	// ForkLink takes the place of LinksForks where unrelated sessions may have the ID too.
	ForkLink string
	History
}

// Fail marks a request as failed, for a reason.
func (r *Request) Fail(reason string) {
	r.Failed = true
	r.Error = reason
}

// Request states a model call.
func (w Writer) Request(r Request) { w.request(&r, fact.Stated) }

// RequestHint says of a model call what may be said better elsewhere.
func (w Writer) RequestHint(r Request) { w.request(&r, fact.Guessed) }

// TimedRequest states a model call as the producer measured it at its end.
func (w Writer) TimedRequest(r Request) { w.request(&r, fact.Measured) }

// CorrectRequest replaces the given fields of a request that was stated before.
func (w Writer) CorrectRequest(r Request) { w.request(&r, fact.Measured) }

// AnsweredBy states that a request was answered by another model than its telemetry may name.
func (w Writer) AnsweredBy(id, modelName string) {
	w.add(&fact.Fact{Kind: fact.Request, Confidence: fact.Corrected, Key: id, Model: modelName})
}

func (w Writer) request(r *Request, rank uint8) {
	output := r.Text
	title := cmp.Or(r.Title, r.Text, r.Response.title(), r.Reasoning)
	if r.Failed {
		output = r.Error
		title = r.Error
	}
	f := fact.Fact{
		Kind:       fact.Request,
		Confidence: rank,
		Key:        r.ID,
		Alias:      r.Alias,
		ParentKey:  r.Parent,
		LinkKey:    r.ForkLink,
		Series:     r.Position,
		Name:       r.Agent,
		Title:      mask.Title(title),
		Status:     r.Outcome,
		Detail:     r.OutcomeDetail,
		Model:      r.Model,
		Provider:   r.Provider,
		Effort:     r.Effort,
		Tier:       r.Tier,
		Purpose:    r.Purpose,
		Start:      int64(r.Start),
		End:        int64(r.End),
		At:         int64(r.Billed),
		Cost:       r.Cost,
		FirstToken: int64(r.FirstToken),
		Window:     r.Window,
		Content:    fact.Content{Output: output, Reasoning: r.Reasoning, Parts: fact.NewParts(r.Response.parts)},
	}
	if r.LinksForks {
		f.LinkKey = r.ID
	}
	r.Usage.setOn(&f)
	r.setOn(&f)
	f.Set(fact.NoStableID, r.LocalID)
	f.Set(fact.Final, r.Final)
	f.Set(fact.Failed, r.Failed)
	f.Set(fact.Replayed, r.Replayed)
	w.add(&f)
}

// An Outcome is how a side request ended, where its usage is not known.
type Outcome struct {
	ID, Parent string
	At         model.Time
	Purpose    string
	Status     string // Such as accepted, skipped or failed.
	Detail     string // A finer outcome.

	Name, Attributes string // Of the span that reported it.
}

// Outcome states an outcome.
func (w Writer) Outcome(o Outcome) {
	w.add(&fact.Fact{
		Kind:       fact.Outcome,
		Confidence: fact.Stated,
		Key:        o.ID,
		ParentKey:  o.Parent,
		Purpose:    o.Purpose,
		Status:     o.Status,
		Detail:     o.Detail,
		Start:      int64(o.At),
		End:        int64(o.At),
		Name:       o.Name,
		Content:    fact.Content{Input: o.Attributes},
	})
}

// A Compaction is the moment at which a summary replaced the context.
type Compaction struct {
	ID, Parent       string
	LocalID          bool
	Start, End       model.Time
	Summary          string
	Trigger, Details string // Why it ran and what it did, where the summary is not known.
	// LinksForks links all the sessions that have a compaction with this ID.
	LinksForks bool
}

// Compaction states a compaction. The totals are floors unless a request with its purpose is stated too.
func (w Writer) Compaction(c Compaction) {
	f := fact.Fact{
		Kind:       fact.Event,
		Confidence: fact.Stated,
		Key:        c.ID,
		ParentKey:  c.Parent,
		Name:       model.CompactedEvent,
		Title:      mask.Title(cmp.Or(c.Trigger, c.Summary)),
		Start:      int64(c.Start),
		End:        int64(c.End),
		Content:    fact.Content{Output: cmp.Or(c.Summary, c.Details)},
	}
	if c.LinksForks {
		f.LinkKey = c.ID
	}
	f.Set(fact.NoStableID, c.LocalID)
	w.add(&f)
}
