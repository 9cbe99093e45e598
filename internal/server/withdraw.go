package server

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/logsync"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/query"
)

// RegisterWithdrawal adds the route by which people take their own text or projects off the server.
func (s *Server) RegisterWithdrawal(store storage.Store, reader *query.Reader) {
	s.Mux.HandleFunc("POST "+logsync.WithdrawPath, func(w http.ResponseWriter, r *http.Request) {
		user := access.Of(r.Context()).User
		var request logsync.Withdrawal
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16))
		decoder.DisallowUnknownFields()
		if err := cmp.Or(logsync.CheckVersion(r.Header.Get(logsync.VersionHeader)), decoder.Decode(&request)); err != nil {
			WriteError(w, http.StatusBadRequest, err.Error())
			return
		}
		if user == "" || request.Text == (len(request.Projects) > 0) {
			WriteError(w, http.StatusBadRequest, "this takes a person's own token, and either their text or some projects")
			return
		}

		ctx, cancel := s.untilStopping(r.Context())
		defer cancel()
		withdrawn, err := withdraw(ctx, store, reader, user, request)
		if err != nil {
			writeServiceError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, withdrawn)
	})
}

// withdraw touches no other user's work, since no tree has the work of two.
func withdraw(
	ctx context.Context, store storage.Store, reader *query.Reader, user string, request logsync.Withdrawal,
) (_ logsync.Withdrawn, err error) {
	pruning := storage.Pruning{Before: model.Forever, KeepCosts: request.Text, MayReturn: true}
	if request.Text {
		pruning.Streams, err = store.Index().StreamsOf(ctx, user)
	} else {
		pruning.Streams, err = reader.TreeIDs(ctx, query.Selection{Everywhere: true, Users: []string{user}, Projects: request.Projects})
	}
	if err != nil || len(pruning.Streams) == 0 { // With no streams, a pruning takes all.
		return logsync.Withdrawn{}, err
	}
	pruned, err := store.Prune(ctx, pruning)
	return logsync.Withdrawn{Sessions: pruned.Trees}, err
}
