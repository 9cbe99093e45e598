package server

import (
	"cmp"
	"encoding/json"
	"net/http"

	"github.com/hmz/hmz/internal/logsync"
)

// RegisterWithdrawal adds the route by which people take their own text or projects off the server.
func (s *Server) RegisterWithdrawal(withdraw method[logsync.Withdrawal, logsync.Withdrawn]) {
	s.Mux.HandleFunc("POST "+logsync.WithdrawPath, func(w http.ResponseWriter, r *http.Request) {
		var request logsync.Withdrawal
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<16))
		decoder.DisallowUnknownFields()
		if err := cmp.Or(logsync.CheckVersion(r.Header.Get(logsync.VersionHeader)), decoder.Decode(&request)); err != nil {
			WriteError(w, http.StatusBadRequest, err.Error())
			return
		}

		ctx, cancel := s.untilStopping(r.Context())
		defer cancel()
		withdrawn, err := withdraw(ctx, request)
		writeAnswer(w, withdrawn, err)
	})
}
