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

// A recordParser reads the log of a run's own flow, of one flow that it called, or of a chat.
// The run's total usage is left out, since the sessions hold it request by request.
type recordParser struct {
	path      string
	Key       string            `json:"Key"`
	Workspace string            `json:"Workspace"`
	Roles     map[string]string `json:"Roles"`           // By an agent's own name.
	Calls     []call            `json:"Calls,omitempty"` // The open ones that have no record.
	Lines     int               `json:"Lines"`
	IsFork    bool              `json:"IsFork,omitempty"` // It is a chat that began with copies of another's sessions.
	Opening   opening           `json:"Opening"`
}

// An opening is the latest time that the record was opened. Each is a flow, since an end cannot be taken back.
type opening struct {
	Key   string     `json:"Key"`
	Name  string     `json:"Name"`
	Began model.Time `json:"Began"`
	Last  model.Time `json:"Last"` // The time of its latest line.
	Ended bool       `json:"Ended"`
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
	flow := emit.Flow{ID: r.Opening.Key, Run: run, Workspace: r.Workspace}
	previous := r.Opening.Last
	r.Opening.Last = at
	switch event {
	case "began":
		describe(&flow, line, at)
		flow.Name = r.Opening.Name
		flow.Title = line.Get("title").Text()
		flow.Members = members(line)
		if r.Key != run {
			flow.Parent = r.flowID(line.Get("under").Text())
		}
	case "reopened":
		if !r.Opening.Ended { // It was killed.
			flow.End = previous
			w.Flow(flow)
		}
		r.Opening = opening{Key: emit.ID(r.Key, "reopened", emit.TimeID(at)), Name: r.Opening.Name, Began: at, Last: at}
		flow = emit.Flow{ID: r.Opening.Key, Run: run, Workspace: r.Workspace}
		describe(&flow, line, at)
		flow.Name = r.Opening.Name
	case "set":
		r.learnRoles(line)
		flow.Title = line.Get("title").Text()
		flow.Members = members(line)
		// The later line wins, but a chat that is renamed has not been at work.
		flow.Updated = r.Opening.Began + model.Time(r.Lines)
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
		r.Opening.Ended = true
	case "opened":
		r.opened(line, at, w)
		return
	case "usage":
		w.KnownUsage()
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
	r.IsFork = began.Get("forked").Text() != ""
	r.Opening = opening{Key: key, Name: cmp.Or(began.Get("flow").Text(), "chat"), Began: producer.Time(began.Get("at"))}
	r.Roles = map[string]string{}
	r.learnRoles(began)
	r.learnRoles(main)
}

func (r *recordParser) learnRoles(line rawjson.Value) {
	for _, agent := range line.Get("agents").List() {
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
func (r *recordParser) opened(line rawjson.Value, at model.Time, w emit.Writer) {
	agent := line.Get("agent").Text()
	session := emit.Session{
		ID:         line.Get("session").Text(),
		ForkedFrom: line.Get("parent").Text(),
		Labels:     model.Labels{Run: runOf(r.path), Role: cmp.Or(r.Roles[agent], agent)},
	}
	if account := line.Get("provider").Text(); account != "local" {
		session.Labels.Account = account
	}
	if session.ID == "" {
		return
	}

	if r.IsFork {
		w.SessionHint(session) // A session that it copied stays with the chat that had it first.
	} else {
		w.Session(session)
	}
	if backend := line.Get("backend").Text(); backend != "" && backend != "human" {
		w.In(session.ID).ExpectWork(backend, r.Workspace, at)
	}
}

func describe(flow *emit.Flow, line rawjson.Value, start model.Time) {
	flow.Name = line.Get("flow").Text()
	flow.Task = line.Get("task").Text()
	flow.Start = start
}

// members lists who takes part. It is the only trace of a person, who opens no session.
func members(line rawjson.Value) string {
	var parts []string
	for _, agent := range line.Get("agents").List() {
		backend := agent.Get("backend").Text()
		if backend == "human" || agent.Get("person").Bool() {
			backend = "person"
		}
		parts = append(parts, agent.Get("agent").Text()+" ("+backend+")")
	}
	return strings.Join(parts, ", ")
}
