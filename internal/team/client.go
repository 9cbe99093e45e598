package team

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/api/wire"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/logsync"
)

const (
	connectTimeout = 3 * time.Second
	// batchTimeout is how long a server has to take a batch. A withdrawal may rewrite much of its store.
	batchTimeout      = 2 * time.Minute
	withdrawalTimeout = 30 * time.Minute
	helloTimeout      = 10 * time.Second
)

var errServerLostData = errors.New("the server has lost what it was sent")

// client follows no redirect, since the owner has chosen one address.
var client = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	return &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
})

// Hello asks a server whom it takes a destination's token for. It sends nothing else.
func Hello(ctx context.Context, to *Destination, home string) (access.Person, error) {
	machine, err := datadir.MachineID(home)
	if err != nil {
		return access.Person{}, err
	}
	return hello(ctx, to, machine)
}

func hello(ctx context.Context, to *Destination, machine string) (access.Person, error) {
	answer, err := call[logsync.Answer](ctx, to, request{path: logsync.Path, timeout: helloTimeout})
	if err == nil && answer.Machine == machine {
		err = ErrOwnServer
	}
	return answer.Person, err
}

// sendBatch also returns the size of what it sent.
func sendBatch(ctx context.Context, to *Destination, batch *logsync.Batch) (_ logsync.Answer, size int64, err error) {
	var body bytes.Buffer
	compressor := gzip.NewWriter(&body)
	_, err = compressor.Write(batch.Encode())
	if err := cmp.Or(err, compressor.Close()); err != nil {
		return logsync.Answer{}, 0, err
	}
	answer, err := call[logsync.Answer](ctx, to, request{path: logsync.Path, body: body.Bytes(), coding: "gzip", timeout: batchTimeout})
	return answer, int64(body.Len()), err
}

// A request with no body is a GET.
type request struct {
	path, coding string
	body         []byte
	timeout      time.Duration
}

func call[Answer any](ctx context.Context, to *Destination, r request) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	method := http.MethodPost
	if r.body == nil {
		method = http.MethodGet
	}
	sent, err := http.NewRequestWithContext(ctx, method, to.URL+r.path, bytes.NewReader(r.body))
	if err != nil {
		return answer, fmt.Errorf("%w for the server: it must be a URL such as https://hmz.example", config.ErrUsage)
	}
	sent.Header.Set(logsync.VersionHeader, strconv.Itoa(logsync.Version))
	if r.coding != "" {
		sent.Header.Set("Content-Encoding", r.coding)
	}
	if to.Token != "" {
		sent.Header.Set("Authorization", "Bearer "+to.Token)
	}

	response, err := client().Do(sent)
	if err != nil {
		return answer, fmt.Errorf("cannot reach %s: %w", to.Name(), errors.Unwrap(err))
	}
	defer response.Body.Close()
	body := json.NewDecoder(io.LimitReader(response.Body, 1<<16))
	if response.StatusCode != http.StatusOK {
		var failure wire.ErrorBody
		_ = body.Decode(&failure) // A proxy has words of its own.
		return answer, refusal(to, response, failure.Error)
	}
	if err := body.Decode(&answer); err != nil {
		return answer, fmt.Errorf("%s does not answer as hmz does: %w", to.Name(), err)
	}
	return answer, nil
}

// A busyError is a refusal that may be over soon.
type busyError struct{ error }

func refusal(to *Destination, response *http.Response, reason string) error {
	err := fmt.Errorf("%s refuses: %s", to.Name(), cmp.Or(reason, response.Status))
	switch code := response.StatusCode; {
	case code == http.StatusConflict && reason != "":
		return errServerLostData
	case code == http.StatusNotFound || code == http.StatusMethodNotAllowed:
		return fmt.Errorf("%s takes no logs: upgrade hmz on the server, or check the URL", to.Name())
	case response.Header.Get("Location") != "":
		return fmt.Errorf("%s redirects to %s: name that address, if it is your team's", to.Name(), response.Header.Get("Location"))
	case code == http.StatusServiceUnavailable || code == http.StatusTooManyRequests:
		return busyError{err}
	}
	return err
}
