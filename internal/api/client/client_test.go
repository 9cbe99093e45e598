package client_test

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/client"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/search"
	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/timeline"
)

// served is a machine with a run under way, and a client of its server.
func served(t *testing.T) (*hmztest.Machine, *client.Client) {
	m := hmztest.New(t)
	m.Env["HMZ_TOKEN"] = "sesame"
	m.Write("data/config.toml", "[alerts]", "run_budget = 0.01", "day_budget = 100", "stop_at_budget = true")
	m.Restart()
	m.SetClock(hmztest.At(100))
	m.Team("")

	s, _ := m.Serve()
	remote, err := client.New(strings.TrimPrefix(s.URL, "http://"), "sesame")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = remote.Close() })
	return m, remote
}

func TestEveryAnswerOverHTTPIsTheLocalOne(t *testing.T) {
	m, remote := served(t)
	ctx := t.Context()
	run := api.Selection{Runs: []string{"night"}, Window: 90 * time.Second, Zone: "+05:45"}
	drawn, err := m.Service.Timeline(ctx, run)
	if err != nil {
		t.Fatal(err)
	}
	line := drawn.Groups[len(drawn.Groups)-1].Tracks[0].Lines[0]
	slice := timeline.Ref{Session: drawn.Texts[line.Session[0]], Key: line.Key[0]}

	questions := map[string]func(api.Service) (any, error){
		"Status": func(s api.Service) (any, error) { return s.Status(ctx, run) },
		"Runs":   func(s api.Service) (any, error) { return s.Runs(ctx, api.RunsRequest{Filter: true}) },
		"Sessions": func(s api.Service) (any, error) {
			return s.Sessions(ctx, api.SessionsRequest{States: []string{"idle", "working"}, Page: report.Page{Limit: 1}})
		},
		"Prices": func(s api.Service) (any, error) {
			return s.Prices(ctx, api.PricesRequest{Model: "gpt-5.4", Provider: "copilot"})
		},
		"Team":     func(s api.Service) (any, error) { return s.Team(ctx, run) },
		"Stats":    func(s api.Service) (any, error) { return s.Stats(ctx, run) },
		"Explain":  func(s api.Service) (any, error) { return s.Explain(ctx, run) },
		"Members":  func(s api.Service) (any, error) { return s.Members(ctx, run) },
		"Alerts":   func(s api.Service) (any, error) { return s.Alerts(ctx) },
		"Timeline": func(s api.Service) (any, error) { return s.Timeline(ctx, run) },
		"Spending": func(s api.Service) (any, error) { return s.Spending(ctx, run) },
		"Cost": func(s api.Service) (any, error) {
			return s.Cost(ctx, api.CostRequest{Selection: run, By: []string{"day", "model"}, Requests: true, Page: report.Page{Offset: 1, Limit: 2}})
		},
		"Show": func(s api.Service) (any, error) {
			return s.Show(ctx, api.ShowRequest{Selection: run, ConversationOptions: report.ConversationOptions{Last: 1, Brief: true}})
		},
		"Search": func(s api.Service) (any, error) {
			query := search.Query{Text: "[a-z]+", Regex: true, MatchCase: true}
			return s.Search(ctx, api.SearchRequest{Query: query, Kinds: []string{"prompt", "tool_call"}, Page: report.Page{Offset: 1, Limit: 2}})
		},
		"Tools": func(s api.Service) (any, error) {
			return s.Tools(ctx, api.ToolsRequest{Selection: run, Page: report.Page{Limit: 1}})
		},
		"Quota": func(s api.Service) (any, error) { return s.Quota(ctx, api.QuotaRequest{Selection: run}) },
		"Diff": func(s api.Service) (any, error) {
			return s.Diff(ctx, api.DiffRequest{Before: "yesterday", After: "run:night", Limits: report.Increases{Cost: new(12.5)}})
		},
		"Feed": func(s api.Service) (any, error) {
			return s.Feed(ctx, api.FeedRequest{Selection: run, Kind: "message", Content: true})
		},
		"Arrivals": func(s api.Service) (any, error) { return s.Arrivals(ctx, api.ArrivalsRequest{Host: "testbox"}) },
		"Slice":    func(s api.Service) (any, error) { return s.Slice(ctx, api.SliceRequest{Selection: run, Slice: slice}) },
		"StatusLine": func(s api.Service) (any, error) {
			answer, err := s.StatusLine(ctx, api.StatusLineRequest{Selection: run})
			if err != nil {
				return nil, err
			}
			return answer.Status.Totals, nil
		},
		"Trace": func(s api.Service) (any, error) {
			var file strings.Builder
			summary, err := s.Trace(ctx, api.TraceRequest{Selection: run, Format: api.ChromeJSON}, func(name string) io.Writer {
				file.WriteString(name)
				return &file
			})
			return []any{summary, file.String()}, err
		},
	}
	for method := range reflect.TypeFor[api.Service]().Methods() {
		if method.Name == "Revision" { // A client does not ask for it.
			continue
		}
		t.Run(method.Name, func(t *testing.T) {
			ask := questions[method.Name]
			if ask == nil {
				t.Fatal("this test has no question for it")
			}
			var answers []string
			for _, service := range []api.Service{m.Service, remote} {
				answer, err := ask(service)
				text, encodeErr := json.MarshalIndent(answer, "", " ")
				if err != nil || encodeErr != nil {
					t.Fatal(err, encodeErr)
				}
				answers = append(answers, string(text))
			}
			if diff := cmp.Diff(answers[0], answers[1]); diff != "" || len(answers[0]) < 100 {
				t.Errorf("the answer is empty or differs (-local +remote):\n%s", diff)
			}
		})
	}
}

func TestErrorsKeepTheirKindAndWordsOverHTTP(t *testing.T) {
	m, remote := served(t)
	for _, c := range []struct {
		selection api.Selection
		want      error
	}{
		{api.Selection{Runs: []string{"absent"}}, api.ErrNotFound},
		{api.Selection{Start: "soon"}, api.ErrInvalid},
		{api.Selection{Everywhere: true, Active: true}, api.ErrInvalid},
	} {
		_, local := m.Service.Status(t.Context(), c.selection)
		_, err := remote.Status(t.Context(), c.selection)
		if !errors.Is(local, c.want) || !errors.Is(err, c.want) || err.Error() != local.Error() {
			t.Errorf("%+v gives %v here, and %v over HTTP", c.selection, local, err)
		}
	}

	remote.Token = ""
	if _, err := remote.Status(t.Context(), api.Selection{}); err == nil || !strings.Contains(err.Error(), "HMZ_TOKEN") {
		t.Errorf("no token gave %v", err)
	}
}
