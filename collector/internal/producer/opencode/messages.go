package opencode

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// A message is a row with its parts. Work is left to find its turn by time, since
// it may answer a message that opencode wrote in the user's name.
type message struct {
	gjson.Result
	out         *emit.Out
	id, session string
	created     int64
	parts       []part
}

type part struct {
	gjson.Result
	id      string
	created int64
	changed bool
}

func (m *message) fact(kind fact.Kind, key string) fact.Fact {
	return fact.Fact{Kind: kind, Confidence: fact.Stated, Key: key, Session: m.session, Start: nanoseconds(m.created)}
}

func (m *message) read() {
	switch m.Get("role").Str {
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
		switch kind := p.Get("type").Str; {
		case kind == "compaction":
			f := m.fact(fact.Event, p.id)
			f.Name = "compacted"
			f.End = f.Start
			m.out.Add(&f)
		case kind == "text" && !p.Get("synthetic").Bool():
			typed = true
			texts = append(texts, p.Get("text").Str)
		case kind == "subtask":
			typed = true
			texts = append(texts, p.Get("prompt").Str)
		case kind == "file":
			typed = true
		}
	}
	if typed {
		f := m.fact(fact.Turn, m.id)
		emit.Prompt(&f, strings.Join(texts, "\n"))
		m.out.Add(&f)
	}
}

func (m *message) response() {
	var said, thought []string
	var steps []part
	for _, p := range m.parts {
		switch p.Get("type").Str {
		case "text":
			said = append(said, p.Get("text").Str)
		case "reasoning":
			thought = append(thought, p.Get("text").Str)
		case "step-finish":
			steps = append(steps, p)
		case "tool":
			if p.changed {
				m.call(p)
			}
		}
	}
	f := m.fact(fact.Request, m.id)
	f.Model = m.Get("modelID").Str
	f.Provider = m.Get("providerID").Str
	f.End = nanoseconds(m.Get("time.completed").Int())
	if variant := m.Get("variant").Str; variant != "default" {
		f.Effort = variant
	}
	if m.Get("summary").Raw == "true" {
		f.Purpose = "compaction"
	}
	// Old versions made several requests in one message, which holds the usage of the last.
	usage := m.Result
	if len(steps) > 1 {
		for _, step := range steps[:len(steps)-1] {
			earlier := f
			earlier.Key = step.id
			earlier.End = nanoseconds(step.created)
			use(&earlier, step.Result)
			m.out.Add(&earlier)
			f.Start = earlier.End
		}
		usage = steps[len(steps)-1].Result
	}
	use(&f, usage)
	if f.End != 0 {
		emit.Answer(&f, strings.Join(said, "\n"), strings.Join(thought, "\n"))
	}
	f.Set(fact.Final, isFinal(m.Get("finish").Str))
	if failure := m.Get("error"); failure.IsObject() {
		if name := failure.Get("name").Str; name == "MessageAbortedError" {
			m.endTurn(f.End, model.StatusInterrupted)
		} else if emit.Failure(&f, cmp.Or(failure.Get("data.message").Str, name)); name != "ContextOverflowError" {
			m.endTurn(f.End, model.StatusFailed)
		}
	}
	m.out.Add(&f)
}

func (m *message) endTurn(at int64, status string) {
	if key := m.Get("parentID").Str; key != "" && at != 0 {
		m.out.Add(&fact.Fact{Kind: fact.Turn, Confidence: fact.Stated, Flags: fact.Provisional, Key: key, Session: m.session, End: at, Status: status})
	}
}

// use records the usage of a message or a step. It is all zero until the response ends.
func use(f *fact.Fact, usage gjson.Result) {
	counts := usage.Get("tokens")
	t := model.Tokens{
		Input: counts.Get("input").Int(), Output: counts.Get("output").Int(), Reasoning: counts.Get("reasoning").Int(),
		CacheRead: counts.Get("cache.read").Int(), CacheWrite: counts.Get("cache.write").Int(),
	}
	if t.Total() != counts.Get("total").Int() { // Else an old version has left reasoning within output.
		t.Output += t.Reasoning
	}
	if t != (model.Tokens{}) {
		f.SetUsage(t)
		f.Cost = model.Dollars(usage.Get("cost").Float())
	}
}

func (m *message) call(p part) {
	var status, input, failure string
	var details gjson.Result
	f := m.fact(fact.Tool, p.id) // Some providers number their calls anew in each response.
	f.ParentKey = m.id
	f.Start = nanoseconds(p.created)
	p.Get("state").ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "status":
			status = value.Str
		case "input":
			input = value.Raw
		case "output":
			f.Content.Output = value.Str
		case "error":
			failure = value.Str
		case "metadata":
			details = value
		case "time":
			f.Start = cmp.Or(nanoseconds(value.Get("start").Int()), f.Start)
			f.End = nanoseconds(value.Get("end").Int())
		}
		return true
	})
	if status == "pending" { // The model is still writing its input.
		return
	}
	if status == "error" {
		f.Flags = fact.Failed
		f.Content.Output = failure
	}
	name := p.Get("tool").Str
	describe(&f, name, input, details, m.out)
	m.out.Add(&f)
	if name == "question" || name == "plan_exit" {
		wait := m.fact(fact.Wait, p.id+" wait")
		wait.Name = name
		wait.Title = mask.Title(gjson.Get(input, "questions.0.question").Str)
		wait.Start = f.Start
		wait.End = f.End
		m.out.Add(&wait)
	}
	if strings.HasSuffix(failure, "rejected permission to use this specific tool call.") || strings.HasSuffix(failure, "dismissed this question") {
		m.endTurn(f.End, model.StatusInterrupted)
	}
}
