package humanize

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A recordParser reads the log of a run's own flow, or of one flow that it called.
// The run's total usage is left out, since the sessions hold it request by request.
type recordParser struct {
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

func (r *recordParser) Parse(line rawjson.Value, w emit.Writer) {
	event := line.Get("event").Text()
	at := producer.Time(line.Get("at"))
	r.Lines++
	if event == "began" {
		r.begin(line)
	}
	if r.Key == "" {
		w.Reject(errNoRun)
		return
	}
	run := runOf(r.path)
	flow := emit.Flow{ID: r.Key, Run: run, Workspace: r.Workspace}
	switch event {
	case "began":
		describe(&flow, line, at)
		flow.Members = members(line)
		if r.Key != run {
			flow.Parent = r.flowID(line.Get("under").Text())
		}
	case "called":
		describe(&flow, line, at)
		flow.ID = r.callee(line)
		flow.Parent = r.Key
		if flow.ID == "" {
			flow.ID = emit.ID(r.Key, "line", strconv.Itoa(r.Lines))
			r.Calls = append(r.Calls, call{Flow: flow.Name, Key: flow.ID})
		}
	case "returned":
		flow.ID = cmp.Or(r.callee(line), r.closeCall(line.Get("flow").Text()))
		flow.End = at
	case "ended":
		flow.End = at
		flow.Status = line.Get("how").Text()
		flow.Failed = flow.Status == model.StatusFailed
	case "opened":
		r.opened(line, w)
		return
	default:
		return
	}
	if flow.ID != "" {
		w.Flow(flow)
	}
}

// begin learns the run's roles, which a called flow's record may leave to the main one.
func (r *recordParser) begin(began rawjson.Value) {
	key := runOf(r.path)
	main := began
	if name := filepath.Base(r.path); began.Get("under").Text() != "" && name != mainRecord(name) {
		key = r.flowID(name)
		main = producer.First(filepath.Join(filepath.Dir(r.path), mainRecord(name)), "event", "began")
	}
	if !main.Exists() {
		return
	}
	r.Key = key
	r.Workspace = main.Get("workspace").Text()
	r.Roles = map[string]string{}
	for _, agent := range slices.Concat(began.Get("agents").List(), main.Get("agents").List()) {
		if name := agent.Get("name").Text(); name != "" {
			r.Roles[name] = agent.Get("agent").Text()
		}
	}
}

// flowID is the ID of the flow that a record of this run is about.
func (r *recordParser) flowID(name string) string {
	if name == mainRecord(name) {
		return runOf(r.path)
	}
	return emit.ID(runOf(r.path), name)
}

func (r *recordParser) callee(line rawjson.Value) string {
	if name := cmp.Or(line.Get("epic").Text(), line.Get("cycle").Text()); name != "" {
		return r.flowID(name)
	}
	return ""
}

// closeCall takes the latest open call of a flow, for runs too old to name records.
func (r *recordParser) closeCall(flow string) string {
	for i, c := range slices.Backward(r.Calls) {
		if c.Flow == flow {
			r.Calls = slices.Delete(r.Calls, i, i+1)
			return c.Key
		}
	}
	return ""
}

// opened reads whose a session of another CLI is.
func (r *recordParser) opened(line rawjson.Value, w emit.Writer) {
	agent := line.Get("agent").Text()
	session := emit.Session{
		ID:         line.Get("session").Text(),
		ForkedFrom: line.Get("parent").Text(),
		Labels:     model.Labels{Run: runOf(r.path), Role: cmp.Or(r.Roles[agent], agent)},
	}
	if account := line.Get("provider").Text(); account != "local" {
		session.Labels.Account = account
	}
	if session.ID != "" {
		w.Session(session)
	}
}

func describe(flow *emit.Flow, line rawjson.Value, start model.Time) {
	flow.Name = line.Get("flow").Text()
	flow.Task = line.Get("task").Text()
	flow.Start = start
}

// members lists who takes part. It is the only trace of a person, who opens no session.
func members(began rawjson.Value) string {
	var parts []string
	for _, agent := range began.Get("agents").List() {
		backend := agent.Get("backend").Text()
		if backend == "human" || agent.Get("person").Bool() {
			backend = "person"
		}
		parts = append(parts, agent.Get("agent").Text()+" ("+backend+")")
	}
	return strings.Join(parts, ", ")
}
