package api

import (
	"context"
	"fmt"
	"strings"

	"github.com/hmz/hmz/internal/api/report"
)

// A ToolsRequest asks for the use of each tool.
type ToolsRequest struct {
	Selection
	Page report.Page
}

// A DiffRequest asks for a comparison. It has either Before and After, or AgainstLast.
type DiffRequest struct {
	Selection // Narrows both sides. With AgainstLast it also names the run.

	// Each is a run's id, a session's id or a day, and may say which: "run:ID", "session:ID" or "day:DATE".
	Before, After string

	AgainstLast int    // How many earlier runs to take the median of.
	Prefix      string // What their ids start with. Empty is analysis.SeriesOf the run's.

	Limits report.Increases
}

// Tools implements Service.
func (l *Local) Tools(ctx context.Context, request ToolsRequest) (*report.Tools, error) {
	tools, err := fromTrees(ctx, l, request.orHistory(), report.ToolsOf)
	if err != nil {
		return nil, err
	}
	tools.Cut(request.Page)
	return tools, nil
}

// Diff implements Service.
func (l *Local) Diff(ctx context.Context, request DiffRequest) (*report.Diff, error) {
	request.Before = strings.TrimSpace(request.Before)
	request.After = strings.TrimSpace(request.After)
	compare := l.diffOfTwo
	switch {
	case request.AgainstLast > 0 && request.Before+request.After != "":
		return nil, invalidDiff("compare either two things, or a run against the last ones")
	case request.AgainstLast > 0:
		compare = l.diffFromEarlier
	case request.Before == "" || request.After == "":
		return nil, invalidDiff("name two runs, sessions or days, or a run and how many earlier ones to compare it against")
	case request.Prefix != "":
		return nil, invalidDiff("a prefix is only for comparing a run against the last ones")
	}
	diff, err := compare(ctx, &request)
	if err != nil {
		return nil, err
	}
	diff.Judge(request.Limits)
	return diff, nil
}

func invalidDiff(layout string, values ...any) error {
	return &Error{Message: fmt.Sprintf(layout, values...), Kind: ErrInvalid}
}

func (l *Local) diffOfTwo(ctx context.Context, request *DiffRequest) (*report.Diff, error) {
	before, err := l.sideNamed(ctx, request.Selection, request.Before)
	if err != nil {
		return nil, err
	}
	after, err := l.sideNamed(ctx, request.Selection, request.After)
	if err != nil {
		return nil, err
	}
	return report.DiffOf(before, after), nil
}
