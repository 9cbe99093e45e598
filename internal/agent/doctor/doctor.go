// Package doctor says what is configured, what has arrived and what is missing.
// It asks no server but those that the settings name, and the one that hmz serve recorded.
package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/collector"
	"github.com/hmz/hmz/internal/agent/setup"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/team"
	"github.com/hmz/hmz/internal/ui/text"
)

// A Report is every check, in the order printed.
type Report struct {
	Checks   []Check `json:"checks"`
	Problems int     `json:"problems"`
	CLIs     []*CLI  `json:"clis"`
}

// A Check is one finding about the store, the server or a producer.
type Check struct {
	Subject string `json:"subject"`
	Level   string `json:"level"` // ok, note or problem.
	Text    string `json:"text"`
}

// The levels of a Check.
const (
	ok      = "ok"
	note    = "note"
	problem = "problem"
)

func (r *Report) add(subject, level, format string, values ...any) {
	r.Checks = append(r.Checks, Check{Subject: subject, Level: level, Text: fmt.Sprintf(format, values...)})
	if level == problem {
		r.Problems++
	}
}

// An Inspection is the state of the store.
type Inspection struct {
	Producers  []api.Producer // Those of this machine, in the last 30 days.
	Files      []collector.FoundCLI
	Skipped    []api.Skipped
	Unreadable []collector.FileResult
	Unwritable error
	Prices     *report.Prices // Those of the last 30 days.

	Backlogs map[string]*team.Backlog // By the URL of each destination.

	Checked  storage.Checked // What is in the store, after any repair.
	Repaired int             // How many damaged blocks were replaced by reading their files again.
}

// An Inspector inspects the store, and lists the producers that match the request.
type Inspector func(context.Context, api.ArrivalsRequest) (Inspection, error)

// Examine makes the checks. What fails is a finding, not an error.
func Examine(ctx context.Context, s *config.Settings, inspect Inspector) *Report {
	w, running, serverErr := setup.Lasting(ctx, s)
	if serverErr == nil && running {
		serverErr = Probe(ctx, w)
	}
	found, inspectErr := inspect(ctx, api.ArrivalsRequest{Selection: api.Selection{Start: "30 days ago"}, Host: s.Host})

	r := &Report{CLIs: clisOf(found)}
	r.checkStore(s, found, inspectErr)
	switch {
	case serverErr != nil:
		r.add("server", problem, "%v", serverErr)
	case !running:
		r.add("server", note, "not running; hmz run and the reports need none")
	default:
		r.add("server", ok, "%s takes telemetry", w.Endpoint)
	}

	r.checkTeam(ctx, s, found.Backlogs, running)
	r.checkAlerts(s, running)
	r.checkPrices(found.Prices)

	for _, cli := range setup.CLIs {
		arrival := arrivalOf(found, cli.Name)
		connected := r.checkCLI(ctx, cli, w, running, arrival != nil)
		switch {
		case arrival != nil:
			r.addArrival(*arrival, connected)
		case connected && inspectErr == nil:
			r.add(cli.Name, note, "nothing has arrived in the last 30 days")
		}
		r.checkFound(cli.Name)
	}

	for _, cli := range r.CLIs {
		if slices.ContainsFunc(setup.CLIs, func(checked *setup.CLI) bool { return checked.Name == cli.Name }) {
			continue
		}
		if arrival := arrivalOf(found, cli.Name); arrival != nil {
			r.addArrival(*arrival, false)
		}
		r.checkFound(cli.Name)
	}
	return r
}

func arrivalOf(found Inspection, name string) *api.Producer {
	i := slices.IndexFunc(found.Producers, func(p api.Producer) bool { return p.Name == name })
	if i < 0 {
		return nil
	}
	return &found.Producers[i]
}

func (r *Report) checkAlerts(s *config.Settings, running bool) {
	if s.Alerts.Webhook != "" && !running {
		r.add("alerts", problem, "the webhook gets no alerts while no server runs: hmz serve")
	}
	if s.Alerts.StopAtBudget && !running {
		r.add("alerts", note, "while no server runs, stop_at_budget stops only the commands of hmz run")
	}
}

func (r *Report) addArrival(p api.Producer, connected bool) {
	r.add(p.Name, ok, "last seen %s ago, through: %s", format.Length(max(time.Since(p.Last), 0)),
		strings.Join(p.Sources, ", "))
	if connected && !slices.Contains(p.Sources, "span") && !slices.Contains(p.Sources, "log") {
		r.add(p.Name, note, "that session sent no telemetry: it began before the set-up, or while no server ran")
	}
}

// Print writes a report as a table, whose texts wrap on a terminal.
func Print(w io.Writer, r *Report) error {
	width := 0
	for _, c := range r.Checks {
		width = max(width, text.Plain.Of(c.Subject).Width())
	}
	screen := text.ScreenOf(w)
	marks := map[string]text.Line{ok: text.Green.Of("✓"), note: text.Plain.Of("·"), problem: text.Red.Of("✗")}
	var lines []text.Line
	for i, c := range r.Checks {
		subject := text.Plain.Of(c.Subject)
		if i > 0 && r.Checks[i-1].Subject == c.Subject {
			subject = nil
		}
		prefix := slices.Concat(subject, text.Spaces(width+2-subject.Width()), marks[c.Level], text.Spaces(1))
		lines = append(lines, screen.Wrap(prefix, text.Plain, c.Text)...)
	}
	return screen.Print(w, append(lines, text.Plain.Of(format.Count(r.Problems, "problem"))))
}
