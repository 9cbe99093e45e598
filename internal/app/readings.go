package app

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/internal/reading"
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
	Status = Reading[reading.Status]{"status", Newest, status}
	Runs   = Reading[reading.Runs]{"runs", History, runs}
	Cost   = Reading[reading.Cost]{"cost", History, cost}
	Stats  = Reading[reading.Stats]{"stats", Newest, stats}
	Feed   = Reading[reading.Feed]{"feed", Newest, feed}
)

func status(ctx context.Context, a *App, v *view.Result, _ url.Values) (*reading.Status, error) {
	var alerts []reading.Alert
	var raising errgroup.Group
	if a.Alerts != nil {
		raising.Go(func() (err error) {
			alerts, err = a.Alerts(ctx, v)
			return err
		})
	}
	s := reading.StatusOf(v, a.Settings.StaleAfter.Duration)
	err := raising.Wait()
	s.Alerts = append(s.Alerts, alerts...)
	return s, err
}

func runs(_ context.Context, a *App, v *view.Result, _ url.Values) (*reading.Runs, error) {
	return reading.RunsOf(v, a.Settings.StaleAfter.Duration), nil
}

func cost(_ context.Context, _ *App, v *view.Result, q url.Values) (*reading.Cost, error) {
	zone, err := zoneOf(q)
	if err != nil {
		return nil, err
	}
	by, err := reading.ParseDimensions(q["by"]...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", query.ErrInvalid, err)
	}
	c := reading.CostOf(v, by, zone)
	if itemise, _ := strconv.ParseBool(q.Get("requests")); itemise {
		c.Requests, err = reading.RequestsOf(v)
	}
	return c, err
}

func stats(_ context.Context, _ *App, v *view.Result, _ url.Values) (*reading.Stats, error) {
	return reading.StatsOf(v), nil
}

func feed(_ context.Context, _ *App, v *view.Result, q url.Values) (*reading.Feed, error) {
	bodies, _ := strconv.ParseBool(q.Get("bodies"))
	return reading.FeedOf(v, reading.FeedOptions{Kind: q.Get("kind"), Bodies: bodies})
}
