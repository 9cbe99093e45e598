package server

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/hmz/hmz/internal/api/wire"
)

// WriteError answers with a reason, as JSON.
func WriteError(w http.ResponseWriter, code int, reason string) {
	WriteJSON(w, code, wire.ErrorBody{Error: reason})
}

func writeServiceError(w http.ResponseWriter, err error) {
	WriteError(w, wire.StatusCode(err), err.Error())
}

// writeAnswer writes what a service has returned.
func writeAnswer(w http.ResponseWriter, answer any, err error) {
	if err != nil {
		writeServiceError(w, err)
		return
	}
	WriteJSON(w, http.StatusOK, answer)
}

// WriteJSON answers with a value that no cache may keep.
func WriteJSON(w http.ResponseWriter, code int, value any) {
	body, err := json.Marshal(value)
	if err != nil {
		writeServiceError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	_, _ = w.Write(body) // The client has left.
}
