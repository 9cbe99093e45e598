package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/query"
)

// A Remote is the API of a server.
type Remote struct {
	URL    *url.URL
	Token  string
	Client *http.Client
}

// NewRemote takes a URL, or a host and a port.
func NewRemote(address, token string) (*Remote, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%w for the server: it must be a URL such as http://127.0.0.1:4318", config.ErrUsage)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = 5 * time.Minute
	return &Remote{base, token, &http.Client{Transport: transport}}, nil
}

// Failure is the body of a refusal by the API.
type Failure struct {
	Error string `json:"error"`
}

// A refusal keeps the server's words, and the kind of error that they are.
type refusal struct {
	text string
	kind error
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// Get asks for /api/v1/<name>, and hands over the answer unless it is a refusal.
func (r *Remote) Get(ctx context.Context, name string, q url.Values, read func(*http.Response) error) error {
	target := r.URL.JoinPath("api/v1", name)
	target.RawQuery = q.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	response, err := r.Client.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach the server %s: %w", r.URL.Redacted(), errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		if err := read(response); err != nil {
			return fmt.Errorf("cannot read the answer of %s: %w", r.URL.Redacted(), err)
		}
		return nil
	}
	var failure Failure
	if json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&failure) != nil || failure.Error == "" {
		return fmt.Errorf("%s answered %s", r.URL.Redacted(), response.Status)
	}
	return refusal{failure.Error, map[int]error{http.StatusBadRequest: query.ErrInvalid, http.StatusNotFound: query.ErrNotFound}[response.StatusCode]}
}
