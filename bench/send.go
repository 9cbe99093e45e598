//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/hmz/hmz/bench/internal/fake"
	"github.com/hmz/hmz/bench/internal/spans"
	"github.com/hmz/hmz/internal/api/report"
)

// A sender delivers one export request. Any refusal ends the measurement.
type sender func(ctx context.Context, body []byte) error

func overHTTP(s *server) sender {
	url := "http://" + s.http + "/v1/traces"
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	return func(ctx context.Context, body []byte) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/x-protobuf")
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %q", response.Status, answer)
		}
		return err
	}
}

func overGRPC(s *server) sender {
	conn, err := grpc.NewClient(s.grpc, grpc.WithTransportCredentials(insecure.NewCredentials()))
	return func(ctx context.Context, body []byte) error {
		if err != nil {
			return err
		}
		request := new(emptypb.Empty) // Its unknown fields are sent as they are.
		request.ProtoReflect().SetUnknown(body)
		const method = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
		return conn.Invoke(ctx, method, request, new(emptypb.Empty))
	}
}

// sendAll keeps some requests in flight, and sends the nth no sooner than n gaps from now.
func sendAll(ctx context.Context, send sender, batches []spans.Batch, inFlight int, gap time.Duration) error {
	var next atomic.Int64
	began := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for range inFlight {
		group.Go(func() error {
			for {
				n := next.Add(1) - 1
				if n >= int64(len(batches)) {
					return nil
				}
				time.Sleep(time.Until(began.Add(time.Duration(n) * gap)))
				if err := send(ctx, batches[n].Body); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// sendAsMade keeps some requests in flight, and returns the batches without their bodies.
func sendAsMade(ctx context.Context, send sender, batches iter.Seq[spans.Batch], inFlight int) ([]spans.Batch, error) {
	var sent []spans.Batch
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for batch := range batches {
		if ctx.Err() != nil {
			break
		}
		body := batch.Body
		group.Go(func() error { return send(ctx, body) })
		batch.Body = nil
		sent = append(sent, batch)
	}
	return sent, group.Wait()
}

// checkStored holds each model's spending, and the totals, against the batches' truth.
func checkStored(s *server, batches []spans.Batch) error {
	var all fake.Truth
	models := map[string]fake.Truth{}
	for _, b := range batches {
		model := models[b.Model]
		model.Add(b.Truth)
		all.Add(b.Truth)
		model.Turns = 0
		model.ToolCalls = 0
		models[b.Model] = model
	}

	var status report.Status
	if err := s.get("status?everywhere", &status); err != nil {
		return err
	}
	faults := []error{check(truthOf(status.Totals), all)}
	for _, m := range status.Models {
		faults = append(faults, check(truthOf(report.Totals{Spending: m.Spending}), models[m.Model]))
	}
	return errors.Join(faults...)
}
