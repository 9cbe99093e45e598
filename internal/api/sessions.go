package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/api/report"
)

// A SessionsRequest asks for a list of sessions. Each filter that is set lets through those that fit any of its values.
type SessionsRequest struct {
	Selection
	States []string
	Files  []string // That they wrote: see report.SessionFilter.
	CLIs   []string
	Page   report.Page
}

// Sessions implements Service.
func (l *Local) Sessions(ctx context.Context, request SessionsRequest) (*report.Sessions, error) {
	states, err := report.ParseStates(request.States)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if slices.Contains(request.Files, "") || slices.Contains(request.CLIs, "") {
		return nil, fmt.Errorf("%w: a file or a CLI is empty", ErrInvalid)
	}
	work, err := l.Select(ctx, request.orHistory())
	if err != nil {
		return nil, err
	}

	filter := report.SessionFilter{States: states, Files: request.Files, CLIs: request.CLIs}
	list := report.SessionsOf(work, filter)
	list.Cut(request.Page)
	panes := l.panes()
	for i := range list.Sessions {
		s := &list.Sessions[i]
		s.Pane = cmp.Or(panes[s.ID], panes[s.Launch])
		if s.IsResumable && (s.User == "" || s.User == access.Of(ctx).User) {
			s.Resume = collector.ResumeCommand(s.CLI, s.ID, s.Workspace)
		}
	}
	return list, nil
}
