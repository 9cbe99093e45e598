// Package doctor says what is configured, what has arrived and what is missing.
// It asks no server but the one that the settings name or that hmz serve recorded.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hmz/hmz/internal/app"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/receiver"
	"github.com/hmz/hmz/internal/setup"
	"github.com/hmz/hmz/internal/terminal"
)

// A Report is every check, in the order printed.
type Report struct {
	Checks   []Check `json:"checks"`
	Problems int     `json:"problems"`
}

// A Check is one finding about the store, the server or a producer.
type Check struct {
	Subject string `json:"subject"`
	Level   string `json:"level"` // ok, note or problem.
	Text    string `json:"text"`
}

const ok, note, problem = "ok", "note", "problem"

func (r *Report) add(subject, level, format string, values ...any) {
	if r.Checks = append(r.Checks, Check{subject, level, fmt.Sprintf(format, values...)}); level == problem {
		r.Problems++
	}
}

// Examine makes the checks. What fails is a finding, not an error.
func Examine(ctx context.Context, s *config.Settings) *Report {
	r := new(Report)
	endpoint, down, refusal := receiver.Lasting(ctx, s)
	if refusal == nil && !down {
		refusal = Probe(ctx, endpoint, s.Token)
	}
	var producers []Producer
	err := refusal
	if s.Server == "" || refusal == nil {
		producers, err = read(ctx, s)
	}
	switch {
	case s.Server != "":
	case err != nil:
		r.add("store", problem, "%v", err)
	case s.Store != "":
		r.add("store", ok, "ClickHouse answers")
	default:
		r.add("store", ok, "%s", s.Home)
	}
	switch {
	case refusal != nil:
		r.add("server", problem, "%v", refusal)
	case down:
		r.add("server", note, "not running; hmz run and the reading commands need none")
	default:
		r.add("server", ok, "%s takes telemetry", endpoint)
		if s.Server != "" && err != nil {
			r.add("server", note, "it does not say what has arrived, as one that only ingests cannot: %v", err)
		}
	}
	for _, cli := range setup.CLIs {
		i := slices.IndexFunc(producers, func(p Producer) bool { return p.Name == cli.Name })
		connected := r.configured(cli, s, endpoint, down, i >= 0)
		switch {
		case i >= 0:
			r.arrived(producers[i], connected)
			producers = slices.Delete(producers, i, i+1)
		case connected && err == nil:
			r.add(cli.Name, note, "nothing has arrived in the last 30 days")
		}
	}
	for _, p := range producers {
		r.arrived(p, false)
	}
	return r
}

func read(ctx context.Context, s *config.Settings) ([]Producer, error) {
	a, err := app.Connect(ctx, s)
	if err != nil {
		return nil, err
	}
	if a.Remote != nil {
		a.Remote.Client.Timeout = 30 * time.Second
	}
	arrived, err := Arrivals.Read(ctx, a, url.Values{"start": {"30 days ago"}, "host": {s.Host}})
	if err = errors.Join(err, a.Close()); err != nil {
		return nil, err
	}
	return arrived.Producers, nil
}

// configured checks a CLI's settings, and reports whether they point at hmz.
func (r *Report) configured(cli *setup.CLI, s *config.Settings, endpoint string, down, used bool) bool {
	path, found, err := cli.Inspect(s.Environment)
	_, missing := exec.LookPath(cli.Name)
	again := "hmz setup " + cli.Name
	here := strings.Replace(strings.TrimRight(found.Endpoint, "/"), "//localhost:", "//127.0.0.1:", 1) == strings.Replace(endpoint, "//localhost:", "//127.0.0.1:", 1)
	switch {
	case err != nil:
		r.add(cli.Name, problem, "cannot read %s: %v", path, err)
	case found.Endpoint == "" && missing != nil && !used:
		r.add(cli.Name, note, "not in PATH, and not set up")
	case found.Endpoint == "":
		r.add(cli.Name, note, "not set up, so it reports only under hmz run: %s", again)
	case !here:
		r.add(cli.Name, problem, "%s sends telemetry to %s, not to %s: if that is the hmz you mean, set HMZ_SERVER; else %s", path, found.Endpoint, endpoint, again)
	case s.Token != "" && found.Token != s.Token:
		r.add(cli.Name, problem, "%s does not have the token that hmz has now: %s", path, again)
	case down:
		r.add(cli.Name, problem, "%s sends telemetry to %s, where nothing listens: hmz serve", path, found.Endpoint)
	default:
		r.add(cli.Name, ok, "%s sends telemetry to %s", path, found.Endpoint)
	}
	if _, err := exec.LookPath(found.Hook); found.Hook != "" && err != nil {
		r.add(cli.Name, problem, "its hooks call %s, which is not there: %s", found.Hook, again)
	} else if found.Hook != "" && len(found.Faults) == 0 {
		r.add(cli.Name, ok, "its hooks call %s", found.Hook)
	}
	for _, fault := range found.Faults {
		r.add(cli.Name, problem, "%s", fault)
	}
	return here
}

func (r *Report) arrived(p Producer, connected bool) {
	r.add(p.Name, ok, "last seen %s ago, through: %s", terminal.Length(max(time.Since(p.Last), 0)), strings.Join(p.Sources, ", "))
	if connected && !slices.Contains(p.Sources, "span") && !slices.Contains(p.Sources, "log") {
		r.add(p.Name, note, "that session sent no telemetry: it began before the set-up, or while no server ran")
	}
}

// Print writes a report as a table.
func Print(w io.Writer, r *Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	marks := map[string]string{ok: "✓", note: "·", problem: "✗"}
	for i, c := range r.Checks {
		if i > 0 && r.Checks[i-1].Subject == c.Subject {
			c.Subject = ""
		}
		fmt.Fprintf(table, "%s\t%s %s\n", terminal.Clean(c.Subject), marks[c.Level], terminal.Clean(c.Text))
	}
	fmt.Fprintln(table, terminal.Count(r.Problems, "problem"))
	return table.Flush()
}
