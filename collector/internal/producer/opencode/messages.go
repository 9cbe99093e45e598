package opencode

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A message is one of version 1, with its parts. Work is left to find its turn by time, since
// it may answer a message that opencode wrote in the user's name.
type message struct {
	rawjson.Value
	w           emit.Writer // For the session.
	id, session string
	version     string // Of the program that began the session.
	created     int64  // Unix milliseconds, as in the database.
	parts       []part
}

type part struct {
	rawjson.Value
	id      string
	created int64 // Unix milliseconds, as in the database.
	changed bool
}

func (m *message) read() {
	switch m.Get("role").Text() {
	case "user":
		m.prompt()
	case "assistant":
		m.response()
	default:
		noteUnknown(m.w, m.id, "message", m.created, m.Value)
	}
}

func (m *message) prompt() {
	var texts []string
	typed := false
	for _, p := range m.parts {
		switch kind := p.Get("type").Text(); {
		case kind == "compaction":
			m.w.Compaction(emit.Compaction{ID: p.id, Start: timeOf(m.created), End: timeOf(m.created)})
		case kind == "text" && !p.Get("synthetic").Bool():
			typed = true
			texts = append(texts, p.Get("text").Text())
		case kind == "subtask":
			typed = true
			texts = append(texts, p.Get("prompt").Text())
		case kind == "file":
			typed = true
		}
	}
	if typed {
		m.w.Turn(emit.Turn{ID: m.id, Start: timeOf(m.created), Prompt: strings.Join(texts, "\n")})
	}
}

func (m *message) response() {
	var response emit.Response
	var steps []step
	reached := m.created // The latest time that the parts so far name.
	endsInText := false
	for _, p := range m.parts {
		reached = max(reached, p.Get("time.end").Int(), p.Get("state.time.end").Int())
		switch p.Get("type").Text() {
		case "text":
			response.AddText(p.Get("text").Text())
			endsInText = true
		case "reasoning":
			response.AddReasoning(p.Get("text").Text())
		case "step-finish":
			steps = append(steps, step{p, m.endOf(p, reached)})
		case "tool":
			response.AddCall(p.id)
			endsInText = false
			if p.changed {
				m.call(p)
			}
		}
	}

	request := emit.Request{
		ID:       m.id,
		Start:    timeOf(m.created),
		End:      timeOf(m.Get("time.completed").Int()),
		Model:    m.Get("modelID").Text(),
		Provider: m.Get("providerID").Text(),
		Effort:   effortOf(m.Get("variant")),
	}
	if m.Get("summary").IsTrue() {
		request.Purpose = emit.PurposeCompaction
	}
	m.bill(&request, steps)

	finish := m.Get("finish").Text()
	if request.End != 0 {
		request.Response = response
		request.Final = finish == "" && endsInText // Old versions give no reason.
	}
	request.Final = request.Final || isFinal(finish)
	if failure := m.Get("error"); failure.IsObject() {
		m.failed(&request, failure)
	}
	m.w.Request(request)
}

// A step is the part that ends one request.
type step struct {
	part
	end model.Time
}

// endOf is when a step's part was written. A file does not say, and a row that was made from a file has
// the time of the upgrade. Then it is the time that the message had reached.
func (m *message) endOf(p part, reached int64) model.Time {
	completed := m.Get("time.completed").Int()
	if p.created == 0 || completed != 0 && p.created > completed {
		return timeOf(reached)
	}
	return timeOf(p.created)
}

// bill gives the message's request its usage. Old versions made several requests in one message,
// which holds the usage of the last: the earlier ones are stated here.
func (m *message) bill(request *emit.Request, steps []step) {
	for ; len(steps) > 1; steps = steps[1:] {
		earlier := *request
		earlier.ID = steps[0].id
		earlier.End = steps[0].end
		setUsage(&earlier, steps[0].Value, m.version)
		m.w.Request(earlier)
		request.Start = earlier.End
	}

	// A step says more than its message. In Kilo it names the model that a router chose,
	// and its cost leaves out that of subagents.
	if len(steps) == 1 {
		request.Model = cmp.Or(steps[0].Get("model.modelID").Text(), request.Model)
		setUsage(request, steps[0].Value, m.version)
	}
	if request.Usage.Total() == 0 {
		setUsage(request, m.Value, m.version)
	}
	if request.Usage.Total() == 0 {
		noteUnknown(m.w, m.id, "assistant", m.created, m.Value)
	}
}

// failed reads the error of a response. After an overflow the turn goes on with a compaction.
func (m *message) failed(request *emit.Request, failure rawjson.Value) {
	name := failure.Get("name").Text()
	if name == "MessageAbortedError" {
		m.endTurn(request.End, model.StatusInterrupted)
		return
	}
	request.Fail(cmp.Or(failure.Get("data.message").Text(), name))
	if name != "ContextOverflowError" {
		m.endTurn(request.End, model.StatusFailed)
	}
}

func (m *message) endTurn(at model.Time, status string) {
	if turn := m.Get("parentID").Text(); turn != "" && at != 0 {
		m.w.EndTurn(turn, at, status)
	}
}

func (m *message) call(p part) {
	var status, failure string
	var details rawjson.Value
	call := emit.ToolCall{
		ID:     p.id, // Some providers number their calls anew in each response.
		Parent: m.id,
		Start:  timeOf(p.created),
		Name:   p.Get("tool").Text(),
	}
	for key, value := range p.Get("state").Fields() {
		switch key {
		case "status":
			status = value.Text()
		case "input":
			call.Input = value.Raw()
		case "output":
			call.Output = value.Text()
		case "error":
			failure = value.Text()
		case "metadata":
			details = value
		case "time":
			call.Start = cmp.Or(timeOf(value.Get("start").Int()), call.Start)
			call.End = timeOf(value.Get("end").Int())
		}
	}
	if status == "pending" { // The model is still writing its input.
		return
	}
	if status == "error" {
		call.Failed = true
		call.Output = failure
	}
	if call.End != 0 {
		call.Alias = migratedID(m.id, p.Get("callID").Text(), call.Start)
	}
	writeCall(m.w, call, details)
	writeWait(m.w, &call)

	rejected := strings.HasSuffix(failure, "rejected permission to use this specific tool call.")
	if rejected || strings.HasSuffix(failure, "dismissed this question") {
		m.endTurn(call.End, model.StatusInterrupted)
	}
}
