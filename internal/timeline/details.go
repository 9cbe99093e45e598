package timeline

import (
	"cmp"
	"log/slog"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
)

// details gathers named values, leaving out those that say nothing.
type details struct {
	list []slog.Attr
	size int
}

func (d *details) text(name, value string) {
	if value != "" { // Viewers stop reading at a NUL.
		d.list = append(d.list, slog.String(name, strings.ReplaceAll(mask.Truncate(value, d.size), "\x00", "␀")))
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
// times: strings of up to about size bytes, int64s, float64s and bools.
func (s *Slice) AppendDetails(list []slog.Attr, size int) []slog.Attr {
	d := details{list, size}
	f := s.fact()
	body := f.Content
	if s.Open && f.End != 0 { // Its result was yet to come.
		body.Output = ""
		body.Reasoning = ""
	}
	input := "input"
	switch {
	case s.Category == Session:
		d.session(s)
	case s.Item == nil:
		input = "prompt"
		d.text("agent", s.Turn.Agent)
		d.text("run", s.Turn.Run)
		d.flag("person", f.Is(fact.Person))
	case f.Kind == fact.Request || f.Kind == fact.MetricPoint:
		d.request(s)
	case f.Kind == fact.Tool:
		d.text("tool", f.Name)
	case f.Kind == fact.Message || f.Kind == fact.Handoff:
		input = "text"
		body.Input = cmp.Or(body.Input, f.Title)
		d.text("from", s.Item.Sender())
		d.text("to", f.To)
		d.text("detail", f.Detail)
	case f.Kind == fact.Program:
		input = "argv"
		body.Input = cmp.Or(body.Input, f.Title)
		body.Output = ""
		d.program(f)
	default:
		d.text("detail", f.Detail)
	}
	d.text(input, body.Input)
	d.text("reasoning", body.Reasoning)
	d.text("output", body.Output)
	if !s.Open {
		d.text("status", f.Status)
	}
	d.flag("error", s.Failed)
	if s.Failed && s.Turn != nil && s.Turn.Failure != nil && f.End == s.Turn.Failure.At {
		d.count("exit_code", int64(s.Turn.Failure.Code))
	}
	d.flag("unfinished", s.Open)
	d.usage(s)
	if s.Turn != nil {
		d.text("session", s.Turn.In.ID)
	}
	return d.list
}

func (d *details) session(s *Slice) {
	t := s.Turn
	in := s.Turn.In
	d.text("agent", t.Agent)
	d.text("role", t.Role)
	d.text("run", t.Run)
	d.text("cli", cmp.Or(t.CLI, t.Service))
	d.text("model", in.Model)
	d.text("effort", in.Effort)
	d.text("workspace", t.Workspace)
	d.text("branch", t.Branch)
	d.text("account", t.Account)
	d.text("host", t.Host)
	d.text("parent", in.ParentSession)
	d.text("forked_from", in.ForkedFrom)
}

func (d *details) request(s *Slice) {
	it := s.Item
	d.text("model", it.Price.Model)
	d.text("effort", it.Effort)
	d.text("tier", it.Price.Tier)
	d.text("purpose", it.Purpose)
	d.count("first_token_ms", it.FirstToken/1e6)
	d.text("sources", strings.Join(it.Source.Names(), ", "))
}

// program reads the figures that a program has in place of an output.
func (d *details) program(f *fact.Fact) {
	figures := gjson.Parse(f.Content.Output)
	d.count("pid", gjson.Parse(f.Series).Int())
	d.count("ppid", figures.Get("ppid").Int())
	if cpu := figures.Get("cpu").Num; cpu > 0 && !math.IsInf(cpu, 0) {
		d.list = append(d.list, slog.Float64("cpu", cpu))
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
