package opencode

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A message is a row with its parts. Work is left to find its turn by time, since
// it may answer a message that opencode wrote in the user's name.
type message struct {
	rawjson.Value
	w           emit.Writer // For the session.
	id, session string
	created     int64 // Unix milliseconds, as in the database.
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
	var steps []part
	for _, p := range m.parts {
		switch p.Get("type").Text() {
		case "text":
			response.AddText(p.Get("text").Text())
		case "reasoning":
			response.AddReasoning(p.Get("text").Text())
		case "step-finish":
			steps = append(steps, p)
		case "tool":
			response.AddCall(p.id)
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
	}
	if variant := m.Get("variant").Text(); variant != "default" {
		request.Effort = variant
	}
	if m.Get("summary").IsTrue() {
		request.Purpose = emit.PurposeCompaction
	}

	// Old versions made several requests in one message, which holds the usage of the last.
	usage := m.Value
	if len(steps) > 1 {
		for _, step := range steps[:len(steps)-1] {
			earlier := request
			earlier.ID = step.id
			earlier.End = timeOf(step.created)
			setUsage(&earlier, step.Value)
			m.w.Request(earlier)
			request.Start = earlier.End
		}
		usage = steps[len(steps)-1].Value
	}
	setUsage(&request, usage)

	if request.End != 0 {
		request.Response = response
	}
	request.Final = isFinal(m.Get("finish").Text())
	if failure := m.Get("error"); failure.IsObject() {
		m.failed(&request, failure)
	}
	m.w.Request(request)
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

// setUsage gives a request the usage of a message or a step. That is all zero until the response ends.
func setUsage(request *emit.Request, usage rawjson.Value) {
	counts := usage.Get("tokens")
	t := model.Tokens{
		Input:      counts.Get("input").Int(),
		Output:     counts.Get("output").Int(),
		Reasoning:  counts.Get("reasoning").Int(),
		CacheRead:  counts.Get("cache.read").Int(),
		CacheWrite: counts.Get("cache.write").Int(),
	}
	if t.Total() != counts.Get("total").Int() { // Else an old version has left reasoning within output.
		t.Output += t.Reasoning
	}
	if t != (model.Tokens{}) {
		request.Usage = emit.ExclusiveUsage(t)
		request.Cost = model.Dollars(usage.Get("cost").Float())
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
	writeCall(m.w, call, details)

	if call.Name == "question" || call.Name == "plan_exit" {
		question := rawjson.Parse(call.Input).Get("questions.0.question").Text()
		m.w.Wait(emit.Wait{Cause: p.id, Start: call.Start, End: call.End, Tool: call.Name, Question: question})
	}
	rejected := strings.HasSuffix(failure, "rejected permission to use this specific tool call.")
	if rejected || strings.HasSuffix(failure, "dismissed this question") {
		m.endTurn(call.End, model.StatusInterrupted)
	}
}
