package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/search"
)

// A ShowRequest asks for a conversation.
type ShowRequest struct {
	Selection
	report.ConversationOptions
}

// A SearchRequest asks where a text occurs.
type SearchRequest struct {
	Selection
	Query search.Query
	Kinds []string // Of report.HitKinds. None means all.
	Page  report.Page
}

// Show implements Service.
func (l *Local) Show(ctx context.Context, request ShowRequest) (*report.Conversation, error) {
	err := request.validate()
	if err != nil {
		return nil, err
	}
	selection := request.Selection
	for {
		work, err := l.selectTotals(ctx, selection)
		if err != nil {
			return nil, err
		}
		id, err := sessionToShow(work, len(selection.Sessions) > 0)
		if err != nil {
			return nil, err
		}
		if len(selection.Sessions) == 0 {
			selection = selection.OfSession(id)
			continue
		}
		user, err := userToShow(work, id, access.Of(ctx).User)
		if err != nil {
			return nil, err
		}
		request.IsWithheld = !access.Of(ctx).ReadsTextOf(user)
		tree, err := l.reader.SessionTree(ctx, work, user, id)
		if err != nil {
			return nil, err
		}
		if !l.repair(ctx, work) {
			return report.ConversationOf(work, tree, id, request.ConversationOptions)
		}
	}
}

func (r *ShowRequest) validate() error {
	ways := 0
	for _, isUsed := range []bool{r.Turn > 0, r.Last > 0, r.Around > 0, r.Key != "", r.Page.Offset > 0} {
		if isUsed {
			ways++
		}
	}
	switch {
	case len(r.Sessions) > 1:
		return fmt.Errorf("%w: show takes one session", ErrInvalid)
	case ways > 1:
		return fmt.Errorf("%w: choose one way to pick turns: a turn, the last few or an offset", ErrInvalid)
	}
	return nil
}

// maxNamedSessions is how many an error lists.
const maxNamedSessions = 5

// sessionToShow picks the latest of the sessions that have no selected one above them.
// If they were named, there must be only one.
func sessionToShow(work *model.Result, wasNamed bool) (string, error) {
	var candidates []*model.SessionSummary
	last := map[string]model.Time{}
	for _, s := range work.Sessions {
		if s.Session != "" && (wasNamed || !s.Metered && s.Session != s.Launch) {
			candidates = append(candidates, s)
			last[s.Session] = max(last[s.Session], s.Last)
		}
	}
	tops := topSessions(candidates)
	slices.SortStableFunc(tops, func(a, b string) int { return cmp.Compare(last[b], last[a]) })
	switch {
	case len(tops) == 0:
		return "", &Error{Message: cmp.Or(strings.Join(work.Notes, "; "), work.Name+" has no conversation"), Kind: ErrNotFound}
	case len(tops) > 1 && wasNamed:
		return "", fmt.Errorf("%w: %s could be any of %d, the latest of which are %s",
			ErrInvalid, work.Name, len(tops), strings.Join(tops[:min(len(tops), maxNamedSessions)], ", "))
	}
	return tops[0], nil
}

// userToShow tells whose session of an id is meant. Of several, that is the viewer's own.
func userToShow(work *model.Result, id, viewer string) (string, error) {
	var users []string
	for _, s := range work.Sessions {
		if s.Session == id && !slices.Contains(users, s.User) {
			users = append(users, s.User)
		}
	}
	switch {
	case len(users) == 1:
		return users[0], nil
	case slices.Contains(users, viewer):
		return viewer, nil
	}
	return "", fmt.Errorf("%w: %q each have a session %s: choose with --user", ErrInvalid, users, id)
}

// Search implements Service.
func (l *Local) Search(ctx context.Context, request SearchRequest) (*report.Hits, error) {
	pattern, err := search.Compile(request.Query)
	if err != nil {
		return nil, &Error{Message: err.Error(), Kind: ErrInvalid}
	}
	for _, kind := range request.Kinds {
		if !slices.Contains(report.HitKinds(), kind) {
			return nil, fmt.Errorf("%w: a kind is one of %s, not %q", ErrInvalid, strings.Join(report.HitKinds(), ", "), kind)
		}
	}
	return repairing(ctx, l, l.selectTotals, request.orHistory(), func(work *model.Result) (*report.Hits, error) {
		s := report.Search{Work: work, Pattern: pattern, Kinds: request.Kinds, Page: request.Page}
		err := l.reader.TreesMatching(ctx, work, pattern, s.Add)
		if err != nil {
			return nil, err
		}
		return s.Hits(), nil
	})
}
