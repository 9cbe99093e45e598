package app

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/view"
	"github.com/hmz/hmz/query"
)

// A Reading is offered as a command and at /api/v1/<Name>, with the same
// parameters and the same JSON.
type Reading[T any] struct {
	Name  string
	Reach Reach
	Make  func(ctx context.Context, a *App, v *view.Result, q url.Values) (*T, error)
}

// Read takes the reading from the App's store or server.
func (r Reading[T]) Read(ctx context.Context, a *App, q url.Values) (*T, error) {
	if a.Remote != nil {
		result := new(T)
		return result, a.Remote.Get(ctx, r.Name, q, func(response *http.Response) error { return json.NewDecoder(response.Body).Decode(result) })
	}
	v, err := a.View(ctx, q, r.Reach, sumsFor(r.Name, q)...)
	if err != nil {
		return nil, err
	}
	return r.Make(ctx, a, v, q)
}

// The readings.
var (
	Status = Reading[report.Status]{"status", Newest, status}
	Runs   = Reading[report.Runs]{"runs", History, runs}
	Cost   = Reading[report.Cost]{"cost", History, cost}
	Stats  = Reading[report.Stats]{"stats", Newest, stats}
	Feed   = Reading[report.Feed]{"feed", Newest, feed}
)

func status(ctx context.Context, a *App, v *view.Result, _ url.Values) (*report.Status, error) {
	var alerts []report.Alert
	var raising errgroup.Group
	if a.Alerts != nil {
		raising.Go(func() (err error) {
			alerts, err = a.Alerts(ctx, v)
			return err
		})
	}
	s := report.StatusOf(v, a.Settings.StaleAfter.Duration)
	err := raising.Wait()
	s.Alerts = append(s.Alerts, alerts...)
	return s, err
}

func runs(_ context.Context, a *App, v *view.Result, _ url.Values) (*report.Runs, error) {
	return report.RunsOf(v, a.Settings.StaleAfter.Duration), nil
}

func cost(_ context.Context, _ *App, v *view.Result, q url.Values) (*report.Cost, error) {
	zone, err := zoneOf(q)
	if err != nil {
		return nil, err
	}
	by, err := report.ParseDimensions(q["by"]...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", query.ErrInvalid, err)
	}
	c := report.CostOf(v, by, zone)
	if itemise, _ := strconv.ParseBool(q.Get("requests")); itemise {
		c.Requests, err = report.RequestsOf(v)
	}
	return c, err
}

func stats(_ context.Context, _ *App, v *view.Result, _ url.Values) (*report.Stats, error) {
	return report.StatsOf(v), nil
}

func feed(_ context.Context, _ *App, v *view.Result, q url.Values) (*report.Feed, error) {
	bodies, _ := strconv.ParseBool(q.Get("bodies"))
	return report.FeedOf(v, report.FeedOptions{Kind: q.Get("kind"), Bodies: bodies})
}
