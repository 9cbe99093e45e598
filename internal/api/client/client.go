// Package client is the api.Service of an hmz server, over HTTP.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/hmz/hmz/internal/api/wire"
	"github.com/hmz/hmz/internal/config"
)

// A Client asks one server. It is safe for concurrent use.
type Client struct {
	URL   *url.URL
	Token string
	HTTP  *http.Client
}

// answerTimeout is how long a server may take to begin an answer. A first report on a large store takes minutes.
const answerTimeout = 5 * time.Minute

// maxErrorBytes is how much of an error's body is read.
const maxErrorBytes = 64 << 10

// New makes a client of the server at a URL, or at a host and a port.
func New(address, token string) (*Client, error) {
	base, err := url.Parse(config.WholeURL(address))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("%w for the server: it must be a URL such as http://127.0.0.1:4318", config.ErrUsage)
	}

	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = answerTimeout
	return &Client{URL: base, Token: token, HTTP: &http.Client{Transport: transport}}, nil
}

// Close closes the idle connections. It never fails.
func (c *Client) Close() error {
	c.HTTP.CloseIdleConnections()
	return nil
}

func ask[Answer, Request any](ctx context.Context, c *Client, route wire.Route[Request], request Request) (*Answer, error) {
	return getJSON[Answer](ctx, c, route.Path, route.Encode(request))
}

func getJSON[Answer any](ctx context.Context, c *Client, path string, parameters url.Values) (*Answer, error) {
	answer := new(Answer)
	err := c.get(ctx, path, parameters, func(response *http.Response) error {
		return json.NewDecoder(response.Body).Decode(answer)
	})
	if err != nil {
		return nil, err
	}
	return answer, nil
}

// get calls read with the response, unless that is an error.
func (c *Client) get(ctx context.Context, path string, parameters url.Values, read func(*http.Response) error) error {
	target := c.URL.JoinPath(path)
	target.RawQuery = parameters.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}

	response, err := c.HTTP.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach the server %s: %w", c.URL.Redacted(), errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return c.errorOf(response)
	}
	if err := read(response); err != nil {
		return fmt.Errorf("cannot read the answer of %s: %w", c.URL.Redacted(), err)
	}
	return nil
}

// errorOf keeps the server's own words, if it gave any.
func (c *Client) errorOf(response *http.Response) error {
	var body wire.ErrorBody
	err := json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&body)
	if err != nil || body.Error == "" {
		return fmt.Errorf("%s answered %s", c.URL.Redacted(), response.Status)
	}
	return wire.ErrorOf(response.StatusCode, body.Error)
}

// pingTimeout is how long a server that is up takes to say so, at most.
const pingTimeout = 3 * time.Second

// Ping fails unless the server is up.
func (c *Client) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return c.get(ctx, "/healthz", nil, func(*http.Response) error { return nil })
}
