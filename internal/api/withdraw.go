package api

import (
	"context"
	"fmt"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/logsync"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/query"
)

// Withdraw removes the caller's own text, or their work in some projects.
// It touches no other user's, since no tree has the work of two.
func (l *Local) Withdraw(ctx context.Context, request logsync.Withdrawal) (_ logsync.Withdrawn, err error) {
	user := access.Of(ctx).User
	pruning := storage.Pruning{Before: model.Forever, KeepCosts: request.Text, MayReturn: true}
	switch {
	case user == "" || request.Text == (len(request.Projects) > 0):
		err = fmt.Errorf("%w: a withdrawal takes a person's own token, and either their text or some projects", ErrInvalid)
	case request.Text:
		pruning.Streams, err = l.store.Index().StreamsOf(ctx, user)
	default:
		own := query.Selection{Everywhere: true, Users: []string{user}, Projects: request.Projects}
		pruning.Streams, err = l.reader.TreeIDs(ctx, own)
	}
	if err != nil || len(pruning.Streams) == 0 { // With no streams, a pruning takes all.
		return logsync.Withdrawn{}, err
	}
	pruned, err := l.store.Prune(ctx, pruning)
	return logsync.Withdrawn{Sessions: pruned.Trees}, err
}
