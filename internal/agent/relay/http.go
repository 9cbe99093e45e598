package relay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
)

// ServeHTTP takes OTLP/HTTP, on a route whose pattern names {signal}.
func (f *Fork) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !slices.Contains(Signals, r.PathValue("signal")) {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBody))
	var answer *Answer
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		answer = Refusal(http.StatusRequestEntityTooLarge, errors.New("the request is larger than 64 MiB"))
	case err != nil:
		answer = Refusal(http.StatusBadRequest, err)
	default:
		answer = f.Take(r.Context(), &Request{Signal: r.PathValue("signal"), Header: r.Header, Body: body})
	}

	for _, name := range []string{"Content-Type", "Retry-After"} {
		if value := answer.Header.Get(name); value != "" {
			w.Header().Set(name, value)
		}
	}
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body) // A client that has left will send the request again.
}

// maxAnswer is how much of an answer's body is kept.
const maxAnswer = 1 << 20

// Post sends a body, and reads the answer. Its error does not repeat the URL, which may hold a secret.
func Post(ctx context.Context, client *http.Client, address string, header http.Header, body []byte) (*Answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return &Answer{Code: response.StatusCode, Header: response.Header, Body: answer}, err
}
