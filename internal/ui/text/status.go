package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// Status prints all of a status.
func Status(w io.Writer, status *report.Status) error {
	s := ScreenOf(w)
	return s.Print(w, s.Status(status))
}

// maxAlerts is how many alerts a status lists.
const maxAlerts = 10

// Status is all of a status, with its tree expanded.
func (s Screen) Status(status *report.Status) []Line {
	if status.Started.IsZero() && len(status.Agents)+len(status.Models)+len(status.Alerts) == 0 {
		return nil
	}
	return Paragraphs(
		s.Headline(status),
		s.Alerts(status.Alerts, maxAlerts),
		Expanded(s.Tree(status)),
		s.Handovers(status),
		s.Limits(status),
		s.Models(status),
		s.Comms(status.Comms),
		s.StatsPanel(&status.Stats, Buckets),
	)
}

// clock is the moment that a status speaks of.
func (s Screen) clock(status *report.Status) time.Time {
	if status.At.IsZero() {
		return s.Now
	}
	return status.At
}

// Headline says what was selected, whose turn it is, and the totals.
func (s Screen) Headline(status *report.Status) []Line {
	first := slices.Concat([]Line{Bold.Of(s.Tilde(status.Selection))}, flows(status.Flows), s.turn(status))
	if !status.At.IsZero() {
		first = append(first, Magenta.Of("as at "+s.Moment(status.At)))
	}
	t := &status.Totals
	spent := format.Dollars(t.Cost, t.IsFloor)
	if t.DollarsPerSecond > 0 {
		spent += " at $" + hourly(t.Rate) + "/hour"
	}

	second := []Line{
		Plain.Of(spent), Faint.Of(format.Count(t.Sessions, "session")), Faint.Of(format.Count(t.Turns, "turn")),
	}
	if t.Subagents > 0 {
		second = append(second, Faint.Of(format.Count(t.Subagents, "subagent")))
	}

	calls := format.Count(t.ToolCalls, "tool call")
	if t.ToolErrors > 0 {
		calls += ", " + humanize.Comma(t.ToolErrors) + " failed"
	}
	second = append(second, Faint.Of(calls))
	if t.FailedRequests > 0 {
		second = append(second, Faint.Of(format.Count(t.FailedRequests, "failed request")))
	}
	return append(s.fill(" │ ", first), s.Flow(second...)...) // An agent's name may have dots of its own.
}

// flows is a chain for each run, innermost last.
func flows(running []report.Flow) (chains []Line) {
	for i, f := range running {
		if i == 0 || f.Run != running[i-1].Run {
			chains = append(chains, nil)
		}
		name := Cyan.Of(f.Name)
		// A stage, such as a swarm's wave, has the name of the flow that it is part of.
		if len(chains[len(chains)-1]) > 0 && f.Name == running[i-1].Name {
			name = Cyan.Of(cmp.Or(f.Title, f.Name))
		}
		if f.Detail != "" {
			name = Join(" ", name, Faint.Of("("+f.Detail+")"))
		}
		chains[len(chains)-1] = Join(" ▸ ", chains[len(chains)-1], name)
	}
	return chains
}

const (
	// maxNamedTurns is how many open turns the headline names before it only counts them.
	maxNamedTurns = 3
	// overAfter is the silence after which a run with no open flow is spoken of as past.
	overAfter = 10 * time.Minute
)

// turn says whose turn it is or, between turns, gives the run's clock.
func (s Screen) turn(status *report.Status) (parts []Line) {
	now := s.clock(status)
	counts := map[report.State]int{}
	namesakes := map[string]int{}
	for i := range status.Agents {
		namesakes[status.Agents[i].Name]++
	}
	for i := range status.Agents {
		a := &status.Agents[i]
		name := a.Name
		if place := cmp.Or(a.Run, report.PlaceName(a.Checkout, "")); namesakes[name] > 1 && place != "" {
			name += " (" + place + ")"
		}
		switch a.State {
		case report.Working:
			parts = append(parts, Green.Of(name+"'s turn, "+format.Length(now.Sub(a.Since))))
		case report.Waiting:
			parts = append(parts, Urgent.Of(name+" is waiting for you, "+format.Length(now.Sub(a.Since))))
		}
		counts[a.State]++
	}

	if len(parts) > 0 && len(parts) <= maxNamedTurns {
		return parts
	}
	parts = nil
	for _, state := range []report.State{report.Waiting, report.Working, report.Stale, report.Failed} {
		if counts[state] > 0 {
			parts = append(parts, StyleOf(state).Of(fmt.Sprint(counts[state], " ", state)))
		}
	}

	switch silence := now.Sub(status.LastSeen); {
	case status.Started.IsZero():
		return parts
	case !status.State.IsLive() && len(status.Flows) == 0 && silence >= overAfter:
		length := format.Length(status.LastSeen.Sub(status.Started))
		return append(parts, Plain.Of("ran for "+length+", until "+format.Age(silence)+" ago"))
	case len(parts) == 0:
		parts = append(parts, Plain.Of("no turn open"))
	}
	return append(parts, Plain.Of("started "+format.Length(now.Sub(status.Started))+" ago"))
}

// Alerts lists what the run's owner should look at, up to a limit.
func (s Screen) Alerts(alerts []report.Alert, limit int) (lines []Line) {
	for i, a := range alerts {
		if i == limit {
			return append(lines, Yellow.Of("! and "+format.Count(len(alerts)-limit, "more alert")))
		}
		text := a.Text
		if !strings.Contains(text, a.Agent) {
			text = a.Agent + ": " + text
		}
		lines = append(lines, s.Wrap(Urgent.Of("! "+strings.ReplaceAll(a.Kind, "_", " ")+"  "), Plain, text)...)
	}
	return lines
}

// longestBar is the count from which the bars of handovers are scaled down.
const longestBar = 16

// Handovers draws each edge of the graph with its count.
func (s Screen) Handovers(status *report.Status) []Line {
	var most int64
	for _, h := range status.Handovers {
		most = max(most, h.Count)
	}
	g := Grid{Texts: 3}
	for _, h := range status.Handovers {
		count := fmt.Sprintf("%*s", len(humanize.Comma(most)), humanize.Comma(h.Count))
		bar := strings.Repeat("▪", int(max(h.Count*longestBar/max(most, longestBar), 1)))
		g.Add(Plain.Of(h.From), Join("  ", Faint.Of("→"), Plain.Of(h.To)), Join(" ", Plain.Of(count), Cyan.Of(bar)))
	}
	return s.under(Bold.Of("Handovers"), &g)
}

// Models is what each model has used and cost, and how fast. Counts are exact
// where they fit.
func (s Screen) Models(status *report.Status) []Line {
	if len(status.Models) == 0 {
		return nil
	}
	g := models(status, humanize.Comma)
	if !g.fits(s.Width) {
		g = models(status, format.Compact)
	}
	return g.Lines(s.Width)
}

func models(status *report.Status, number func(int64) string) *Grid {
	g := &Grid{Texts: 1}
	g.Add(Faint.Cells("", "", "", "cache", "cache")...)
	headers := Faint.Cells("input", "output", "read", "write", "cost", "tok/s", "$/hour", "juice")
	g.Add(append(Bold.Cells("Models"), headers...)...)
	add := func(style Style, name string, spent *report.Spending, rate report.Rate) {
		perHour := "-"
		juice := "-"
		if spent.Cost != nil {
			perHour = hourly(rate)
		}
		if rate.Juice > 0 {
			juice = number(int64(rate.Juice + 0.5))
		}
		row := append([]string{"  " + name}, tokenCells(spent.Tokens, number)...)
		row = append(row, format.Dollars(spent.Cost, spent.IsFloor), format.PerSecond(rate.TokensPerSecond))
		row = append(row, perHour, juice)
		g.Add(style.Cells(row...)...)
	}

	for i := range status.Models {
		m := &status.Models[i]
		add(Plain, m.Model, &m.Spending, m.Rate)
	}
	if len(status.Models) > 1 {
		add(Bold, "total", &status.Totals.Spending, status.Totals.Rate)
	}
	return g
}

func hourly(r report.Rate) string { return humanize.FormatFloat("#,###.##", r.DollarsPerSecond*3600) }
