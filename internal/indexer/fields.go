package indexer

import (
	"github.com/hmz/hmz/internal/model"
)

// totals codes all of a summary that a cost needs.
func (c *codec) totals(summary *model.Summary) {
	c.times(&summary.First, &summary.Last, &summary.RecentFrom)
	list(c, &summary.Sessions, (*codec).sessionTotals)
}

// details codes the rest of a summary, whose totals have been coded.
func (c *codec) details(summary *model.Summary) {
	for _, s := range summary.Sessions {
		c.sessionDetails(s)
	}
}

func (c *codec) sessionTotals(session **model.SessionSummary) {
	if c.reading {
		*session = new(model.SessionSummary)
	}
	s := *session
	c.text(&s.Run, &s.Agent, &s.Role, &s.Workspace, &s.Project, &s.Checkout, &s.Main, &s.Branch)
	c.text(&s.Account, &s.Host, &s.CLI, &s.Service, &s.Launch, &s.Attributes, &s.User)
	c.text(&s.Session, &s.Type, &s.Title, &s.Workflow)
	list(c, &s.Lineage, func(c *codec, id *string) { c.text(id) })
	c.flags(&s.Counted, &s.Advisor, &s.Person, &s.Metered)
	c.times(&s.First, &s.Last)
	list(c, &s.Usage, (*codec).usage)
	number(c, &s.Skew)
	c.counts(&s.Unread, &s.Exclusive)
	list(c, &s.Skipped, (*codec).skipped)
	list(c, &s.Quotas, (*codec).quota)
}

func (c *codec) sessionDetails(s *model.SessionSummary) {
	c.times(&s.Opened, &s.Exited)
	c.flags(&s.Watched)
	c.counts(&s.Sent)
	list(c, &s.Deliveries, (*codec).delivery)
	list(c, &s.Turns, (*codec).turn)
	list(c, &s.Tools, (*codec).toolTally)
	list(c, &s.Outcomes, (*codec).outcomeTally)
	list(c, &s.Recent, (*codec).spend)
	list(c, &s.Handoffs, (*codec).note)
	list(c, &s.Messages, (*codec).note)
	list(c, &s.Flows, (*codec).interval)
	optional(c, &s.Failure, (*codec).failure)
	c.state(&s.SessionState)
	c.findings(&s.Findings)

	c.text(&s.Progress.FirstPrompt)
	c.flags(&s.Progress.IsLatest)
	list(c, &s.Progress.LastRequests, (*codec).lastRequest)
}

func (c *codec) state(s *model.SessionState) {
	c.text(&s.Model, &s.Effort, &s.Tier, &s.Doing)
	c.counts(&s.Context, &s.Window)
	c.times(&s.BusyUntil)
	optional(c, &s.Wait, (*codec).interval)
	list(c, &s.Calls, (*codec).interval)
	list(c, &s.Todos, func(c *codec, todo *model.Todo) { c.text(&todo.ID, &todo.Text, &todo.Status) })
	list(c, &s.Tasks, (*codec).task)
}

func (c *codec) findings(f *model.Findings) {
	list(c, &f.Loops, (*codec).finding)
	list(c, &f.Stalls, (*codec).finding)
	list(c, &f.RetryBursts, (*codec).finding)
	optional(c, &f.Quiet, (*codec).finding)
	list(c, &f.CacheMisses, (*codec).cacheMiss)
	list(c, &f.Writes, (*codec).write)
}

func (c *codec) tokens(t *model.Tokens) {
	c.counts(&t.Input, &t.Output, &t.CacheRead, &t.CacheWrite, &t.CacheWrite1h, &t.Reasoning)
}

func (c *codec) usage(u *model.Usage) {
	c.times(&u.Bucket, &u.First)
	c.text(&u.Model, &u.Purpose, &u.PriceRow, &u.Gap.Seller, &u.Gap.Tier)
	c.flags(&u.Gap.WebSearches)
	number(c, &u.Check.Own)
	number(c, &u.Check.Producer)
	c.counts(&u.Requests, &u.Failed, &u.Unpriced)
	c.tokens(&u.Tokens)
	number(c, &u.Cost)
	number(c, &u.Claimed)
}

func (c *codec) turn(t *model.TurnEntry) {
	c.times(&t.Start, &t.End)
	number(c, &t.Kind)
	c.text(&t.Status, &t.Title)
	c.flags(&t.Earlier)
}

func (c *codec) toolTally(t *model.ToolTally) {
	c.text(&t.Name)
	c.counts(&t.Calls, &t.Errors)
}

func (c *codec) outcomeTally(o *model.OutcomeTally) {
	c.text(&o.Purpose, &o.Outcome, &o.Detail)
	c.counts(&o.Count)
}

func (c *codec) spend(s *model.Spend) {
	c.times(&s.At)
	c.text(&s.Model)
	c.counts(&s.Requests, &s.Tokens, &s.Output)
	number(c, &s.Cost)
}

func (c *codec) note(n *model.Note) {
	c.times(&n.At)
	c.text(&n.From, &n.To, &n.Text, &n.Error)
}

func (c *codec) interval(i *model.Interval) {
	c.times(&i.Start, &i.End)
	c.text(&i.Name, &i.Title, &i.Detail)
}

func (c *codec) task(t *model.Task) {
	c.interval(&t.Interval)
	c.text(&t.ID, &t.Status, &t.Runs)
	c.flags(&t.Once)
	c.counts(&t.Firings)
	c.times(&t.Fired)
}

func (c *codec) failure(f *model.Failure) {
	c.times(&f.At)
	number(c, &f.Code)
}

func (c *codec) finding(f *model.Finding) {
	c.times(&f.Start, &f.End)
	c.counts(&f.Count)
	c.text(&f.Subject)
	number(c, &f.Cost)
}

func (c *codec) cacheMiss(m *model.CacheMiss) {
	c.times(&m.At, &m.TurnStart)
	number(c, &m.Gap)
	c.counts(&m.Tokens)
	number(c, &m.Extra)
}

func (c *codec) write(w *model.Write) {
	c.text(&w.File)
	c.times(&w.At, &w.TurnStart)
}

func (c *codec) lastRequest(r *model.LastRequest) {
	c.text(&r.Model)
	c.times(&r.Start, &r.End)
	c.tokens(&r.Tokens)
}

func (c *codec) delivery(d *model.Delivery) {
	c.text(&d.Commit, &d.PullRequest, &d.Branch)
	c.times(&d.At, &d.Until)
}

func (c *codec) quota(q *model.QuotaReading) {
	c.text(&q.CLI, &q.Account, &q.Limit, &q.Model, &q.Session)
	c.counts(&q.Minutes, &q.BasisPoints)
	c.times(&q.At, &q.Resets)
}
