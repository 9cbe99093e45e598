package humanize

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/thread"
	"github.com/hmz/hmz/collector/internal/transcript"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A record is the log of a run's own flow, or of one flow that it called. The
// run's total usage is left out, since the sessions hold it request by request.
type record struct {
	path      string
	Key       string            `json:"Key"`
	Workspace string            `json:"Workspace"`
	Roles     map[string]string `json:"Roles"`           // By an agent's own name.
	Calls     []call            `json:"Calls,omitempty"` // The open ones that have no record.
	Lines     int               `json:"Lines"`
}

type call struct {
	Flow string `json:"Flow"`
	Key  string `json:"Key"`
}

var errNoRun = errors.New("the run's main record is missing")

func (r *record) Read(line gjson.Result, out *emit.Out) {
	event := line.Get("event").Str
	at := transcript.Time(line.Get("at"))
	r.Lines++
	if event == "began" {
		r.begin(line)
	}
	if r.Key == "" {
		out.Refusal = errNoRun
		return
	}
	run := runOf(r.path)
	f := fact.Fact{Kind: fact.Flow, Confidence: fact.Stated, Key: r.Key, LinkKey: run, Labels: model.Labels{Run: run, Workspace: r.Workspace}}
	switch event {
	case "began":
		describe(&f, line, at)
		f.Detail = cast(line)
		if r.Key != run {
			f.ParentKey = r.keyOf(line.Get("under").Str)
		}
	case "called":
		describe(&f, line, at)
		f.Key = r.callee(line)
		f.ParentKey = r.Key
		if f.Key == "" {
			f.Key = r.Key + " line " + strconv.Itoa(r.Lines)
			r.Calls = append(r.Calls, call{f.Name, f.Key})
		}
	case "returned":
		f.Key = cmp.Or(r.callee(line), r.closeCall(line.Get("flow").Str))
		f.End = at
	case "ended":
		f.End = at
		f.Status = line.Get("how").Str
		f.Set(fact.Failed, f.Status == model.StatusFailed)
	case "opened":
		f = r.opened(line)
	default:
		return
	}
	if f.Key != "" || f.Session != "" {
		out.Add(&f)
	}
}

// begin learns the run's roles, which a called flow's record may leave to the main one.
func (r *record) begin(began gjson.Result) {
	key := runOf(r.path)
	main := began
	if name := filepath.Base(r.path); began.Get("under").Str != "" && name != mainRecord(name) {
		key = r.keyOf(name)
		main = thread.First(filepath.Join(filepath.Dir(r.path), mainRecord(name)), "event", "began")
	}
	if !main.Exists() {
		return
	}
	r.Key = key
	r.Workspace = main.Get("workspace").Str
	r.Roles = map[string]string{}
	for _, agent := range slices.Concat(began.Get("agents").Array(), main.Get("agents").Array()) {
		if name := agent.Get("name").Str; name != "" {
			r.Roles[name] = agent.Get("agent").Str
		}
	}
}

// keyOf is the key of the flow that a record of this run is about.
func (r *record) keyOf(name string) string {
	if name == mainRecord(name) {
		return runOf(r.path)
	}
	return runOf(r.path) + " " + name
}

func (r *record) callee(line gjson.Result) string {
	if name := cmp.Or(line.Get("epic").Str, line.Get("cycle").Str); name != "" {
		return r.keyOf(name)
	}
	return ""
}

// closeCall takes the latest open call of a flow, for runs too old to name records.
func (r *record) closeCall(flow string) string {
	for i, c := range slices.Backward(r.Calls) {
		if c.Flow == flow {
			r.Calls = slices.Delete(r.Calls, i, i+1)
			return c.Key
		}
	}
	return ""
}

func (r *record) opened(line gjson.Result) fact.Fact {
	agent := line.Get("agent").Str
	f := fact.Fact{
		Kind: fact.Session, Confidence: fact.Stated, Session: line.Get("session").Str, ForkedFrom: line.Get("parent").Str,
		Labels: model.Labels{Run: runOf(r.path), Role: cmp.Or(r.Roles[agent], agent)},
	}
	if account := line.Get("provider").Str; account != "local" {
		f.Account = account
	}
	return f
}

func describe(f *fact.Fact, line gjson.Result, at int64) {
	task := line.Get("task").Str
	f.Name = line.Get("flow").Str
	f.Title = mask.Title(task)
	f.Content.Input = task
	f.Start = at
}

// cast lists who takes part. It is the only trace of a person, who opens no session.
func cast(began gjson.Result) string {
	var parts []string
	for _, agent := range began.Get("agents").Array() {
		backend := agent.Get("backend").Str
		if backend == "human" || agent.Get("person").Bool() {
			backend = "person"
		}
		parts = append(parts, agent.Get("agent").Str+" ("+backend+")")
	}
	return strings.Join(parts, ", ")
}
