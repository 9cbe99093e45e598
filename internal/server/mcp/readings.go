package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/search"
)

type scope struct {
	Project string `json:"project,omitempty" jsonschema:"Another project's name, or * for all. The default is your own."`
}

type period struct {
	Since string `json:"since,omitempty" jsonschema:"Such as 2h, yesterday or 2026-12-24."`
	Until string `json:"until,omitempty"`
}

type paging struct {
	Limit  int `json:"limit,omitempty" jsonschema:"10 by default, and at most 25."`
	Offset int `json:"offset,omitempty" jsonschema:"The next of the previous answer."`
}

// work names one run or session.
type work struct {
	scope
	Run     string `json:"run,omitempty" jsonschema:"A run's id. The default is the latest work."`
	Session string `json:"session,omitempty" jsonschema:"A session's id, or its start."`
}

const (
	defaultLimit = 10
	maxLimit     = 25
	// maxPageText is how much text of a turn one answer has, unless its first part has more.
	maxPageText = 8000
)

func (p paging) page() report.Page {
	return report.Page{Offset: max(p.Offset, 0), Limit: min(cmp.Or(max(p.Limit, 0), defaultLimit), maxLimit)}
}

func (c Config) selection(s scope, p period) api.Selection {
	selection := api.Selection{Start: api.Moment(p.Since), End: api.Moment(p.Until)}
	if s.Project != "*" {
		selection.Projects = []string{cmp.Or(s.Project, c.Project)}
	}
	return selection
}

func (c Config) selectWork(w work) api.Selection {
	selection := api.Selection{Runs: []string{w.Run}, Sessions: []string{w.Session}}.Trimmed()
	if selection.NamesWork() {
		return selection
	}
	return c.selection(w.scope, period{})
}

// A liveSession is an entry of fleet_list.
type liveSession struct {
	ID    string `json:"id"`
	IsYou bool   `json:"is_you"`
	Agent string `json:"agent"`
	Run   string `json:"run"`
	Title string `json:"title"`
	report.Activity
	report.Place
	report.Price
	Todos     []model.Todo `json:"todos"`
	Subagents int          `json:"subagents,omitempty"`
}

func (c Config) fleetList(ctx context.Context, in struct {
	scope
	paging
}) (any, error) {
	selection := c.selection(in.scope, period{})
	selection.Active = true
	status, err := c.Service.Status(ctx, selection)
	if err != nil {
		return nil, err
	}
	own, _ := c.Caller()
	live := []liveSession{}
	for _, a := range status.Agents {
		for _, s := range a.Sessions {
			if s.IsLive {
				live = append(live, liveSession{
					ID: s.ID, IsYou: s.ID == own, Agent: a.Name, Run: a.Run, Title: s.Title,
					Activity: s.Activity, Place: s.Place, Price: s.Price, Todos: s.Todos, Subagents: len(s.Subagents),
				})
			}
		}
	}
	page, next := report.PageOf(live, in.page())
	return withNext(map[string]any{"sessions": page, "total_sessions": len(live), "warnings": status.Warnings}, next), nil
}

func withNext(answer map[string]any, next int) map[string]any {
	if next > 0 {
		answer["next"] = next
	}
	return answer
}

func (c Config) status(ctx context.Context, in work) (any, error) {
	status, err := c.Service.Status(ctx, c.selectWork(in))
	if err != nil {
		return nil, err
	}
	for i := range status.Agents {
		status.Agents[i].Sessions = nil // They are in fleet_list.
	}
	slices.Reverse(status.Comms) // The latest are kept.
	return status, nil
}

func (c Config) sessions(ctx context.Context, in struct {
	scope
	period
	paging
	State string `json:"state,omitempty" jsonschema:"waiting, working, stale, failed, idle or ended."`
	File  string `json:"file,omitempty" jsonschema:"Only those that wrote this file."`
}) (any, error) {
	return c.Service.Sessions(ctx, api.SessionsRequest{
		Selection: c.selection(in.scope, in.period), States: listOf(in.State), Files: listOf(in.File), Page: in.page(),
	})
}

func listOf(text string) []string {
	if text == "" {
		return nil
	}
	return []string{text}
}

func (c Config) search(ctx context.Context, in struct {
	scope
	period
	paging
	Text  string `json:"text" jsonschema:"Found as it is, in any case."`
	Regex bool   `json:"regex,omitempty"`
	Kind  string `json:"kind,omitempty" jsonschema:"prompt, text, reasoning, tool_call or tool_result."`
}) (any, error) {
	found, err := c.Service.Search(ctx, api.SearchRequest{
		Selection: c.selection(in.scope, in.period),
		Query:     search.Query{Text: in.Text, Regex: in.Regex},
		Kinds:     listOf(in.Kind),
		Page:      in.page(),
	})
	if err != nil {
		return nil, err
	}
	for i, hit := range found.Hits {
		found.Hits[i] = report.Hit{
			Session: hit.Session, Turn: hit.Turn, Kind: hit.Kind, Time: hit.Time,
			Snippet: hit.Snippet, Name: hit.Name, Title: hit.Title,
		}
	}
	return found, nil
}

func (c Config) show(ctx context.Context, in struct {
	paging
	Session string `json:"session" jsonschema:"A session's id, or its start."`
	Turn    int    `json:"turn,omitempty" jsonschema:"Its number, from 1. The default is the last."`
}) (any, error) {
	request := api.ShowRequest{Selection: api.Selection{Sessions: []string{in.Session}}.Trimmed()}
	request.Turn = in.Turn
	if in.Turn == 0 {
		request.Last = 1
	}
	if len(request.Sessions) == 0 {
		return nil, errors.New("session is empty")
	}
	conversation, err := c.Service.Show(ctx, request)
	if err != nil {
		return nil, err
	}
	if len(conversation.Turns) == 0 {
		return nil, fmt.Errorf("the session %s has no turns", conversation.Session)
	}

	turn := conversation.Turns[0]
	page, next := report.PageOf(turn.Parts, in.page())
	parts := []map[string]any{}
	size := 0
	for i, part := range page {
		size += min(len(part.Text), maxText)
		if i > 0 && size > maxPageText {
			next = in.page().Offset + i
			break
		}
		parts = append(parts, map[string]any{"kind": part.Kind, "tool": part.Name, "failed": part.Failed, "text": part.Text})
	}
	return withNext(map[string]any{
		"session": conversation.Session, "title": conversation.Title, "warnings": conversation.Warnings,
		"turn": turn.Number, "total_turns": conversation.TotalTurns, "parts": parts, "total_parts": len(turn.Parts),
	}, next), nil
}

func (c Config) cost(ctx context.Context, in struct {
	scope
	period
	paging
	By []string `json:"by,omitempty" jsonschema:"Such as model, agent, session, branch, pr or day."`
}) (any, error) {
	return c.Service.Cost(ctx, api.CostRequest{Selection: c.selection(in.scope, in.period), By: in.By, Page: in.page()})
}

func (c Config) explain(ctx context.Context, in work) (any, error) {
	e, err := c.Service.Explain(ctx, c.selectWork(in))
	if err != nil {
		return nil, err
	}
	e.Legs = nil
	e.SlowestCalls = nil
	e.SlowestRequests = nil
	return e, nil
}

func (c Config) quota(ctx context.Context, in scope) (any, error) {
	return c.Service.Quota(ctx, api.QuotaRequest{Selection: c.selection(in, period{})})
}
