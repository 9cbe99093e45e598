package timeline

import (
	"cmp"
	"log/slog"
	"math"
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// details gathers named values, leaving out those that say nothing.
type details struct {
	list []slog.Attr
}

func (d *details) text(name, value string) {
	if value != "" { // Viewers stop reading at a NUL.
		d.list = append(d.list, slog.String(name, strings.ReplaceAll(mask.Text(value), "\x00", "␀")))
	}
}

func (d *details) count(name string, value int64) {
	if value != 0 {
		d.list = append(d.list, slog.Int64(name, value))
	}
}

func (d *details) flag(name string, on bool) {
	if on {
		d.list = append(d.list, slog.Bool(name, true))
	}
}

// AppendDetails adds to a list what is known of a slice besides its name and
// times: strings, as long as they are stored, int64s, float64s and bools.
func (s *Slice) AppendDetails(list []slog.Attr) []slog.Attr {
	d := details{list}
	switch {
	case s.Category == Session:
		d.session(s)
	case s.Item == nil:
		d.turn(s)
	default:
		d.item(s)
	}

	d.flag("unfinished", s.Open)
	d.usage(s)
	if s.Turn != nil {
		d.text("session", s.Turn.Session.ID)
	}
	return d.list
}

func (d *details) turn(s *Slice) {
	t := s.Turn
	d.text("agent", t.Agent)
	d.text("run", t.Run)
	d.flag("person", t.Person)
	d.text("prompt", t.Content.Input)
	d.result(s, t.Content, t.Status, t.End)
}

func (d *details) item(s *Slice) {
	it := s.Item
	switch it.Kind {
	case model.KindRequest, model.KindMetricPoint:
		d.request(it)
		d.text("input", it.Content.Input)
	case model.KindToolCall:
		d.text("tool", it.Name)
		d.text("input", it.Content.Input)
	case model.KindMessage, model.KindHandoff:
		d.text("from", it.Sender())
		d.text("to", it.Message.To)
		d.text("detail", it.Detail)
		d.text("text", cmp.Or(it.Content.Input, it.Title))
	case model.KindProgram:
		d.program(it.Program)
		d.text("argv", cmp.Or(it.Content.Input, it.Title))
	default:
		d.text("detail", it.Detail)
		d.text("input", it.Content.Input)
	}
	d.result(s, it.Content, it.Status, it.End)
}

// result adds how something ended. Its end is the real one, which may be after the moment asked about.
func (d *details) result(s *Slice, content model.Content, status string, end model.Time) {
	if isYetToCome := s.Open && end != 0; !isYetToCome {
		d.text("reasoning", content.Reasoning)
		d.text("output", content.Output)
	}
	if !s.Open {
		d.text("status", status)
	}

	d.flag("error", s.Failed)
	if s.Failed && s.Turn != nil && s.Turn.Failure != nil && end == s.Turn.Failure.At {
		d.count("exit_code", int64(s.Turn.Failure.Code))
	}
}

func (d *details) session(s *Slice) {
	t := s.Turn
	session := s.Turn.Session
	d.text("agent", t.Agent)
	d.text("role", t.Role)
	d.text("run", t.Run)
	d.text("cli", cmp.Or(t.CLI, t.Service))
	d.text("model", session.Model)
	d.text("effort", session.Effort)
	d.text("workspace", t.Workspace)
	d.text("branch", t.Branch)
	d.text("account", t.Account)
	d.text("host", t.Host)
	d.text("parent", session.ParentID)
	d.text("forked_from", session.ForkedFrom)
	d.text("input", session.Content.Input)
	d.result(s, session.Content, session.Status, 0)
}

func (d *details) request(it *model.Item) {
	d.text("model", it.Request.Price.Model)
	d.text("effort", it.Request.Effort)
	d.text("tier", it.Request.Price.Tier)
	d.text("purpose", it.Purpose)
	d.count("first_token_ms", it.Request.FirstToken.Milliseconds())
	d.text("sources", strings.Join(it.Sources.Names(), ", "))
}

func (d *details) program(p *model.Program) {
	pid, _ := strconv.ParseInt(p.PID, 10, 64) // One that is no number is left out.
	d.count("pid", pid)
	d.count("ppid", p.ParentPID)
	if p.CPU > 0 && !math.IsInf(p.CPU, 0) {
		d.list = append(d.list, slog.Float64("cpu", p.CPU))
	}
}

func (d *details) usage(s *Slice) {
	sum := &s.Sum
	if s.Item == nil {
		d.count("requests", sum.Requests)
	}
	d.count("input_tokens", sum.Tokens.Input)
	d.count("cache_read_tokens", sum.Tokens.CacheRead)
	d.count("cache_write_tokens", sum.Tokens.CacheWrite)
	d.count("output_tokens", sum.Tokens.Output)
	d.count("reasoning_tokens", sum.Tokens.Reasoning)
	d.count("unpriced_tokens", sum.Unpriced)
	if sum.Cost != 0 {
		d.list = append(d.list, slog.Float64("cost_usd", sum.Cost.Dollars()))
	}
}
