package dsh

import (
	"cmp"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/thread"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

func (r *reader) stepKey(data gjson.Result) string {
	return r.Session + " step " + data.Get("turn").Raw + "." + data.Get("step").Raw
}

func (r *reader) momentKey(what string) string {
	return r.Session + " " + what + " " + strconv.FormatInt(r.Clock, 36)
}

// request reads the events of model calls.
func (r *reader) request(kind string, data gjson.Result) {
	switch kind {
	case "step/start":
		r.Step = r.stepKey(data)
		r.Attempt = 0
		r.Sent = r.Clock
		r.Abandoned = ""
	case "llm/retry-started":
		r.Sent = r.Clock
		r.Abandoned = ""
	case "assistant/chunk": // Its usage is all that an attempt with no message leaves.
		if chunk := data.Get("chunk"); chunk.Get("type").Str == "usage" {
			f := r.attempt(data)
			use(&f, chunk.Get("usage"))
			r.Add(&f)
		}
	case "assistant/attempt":
		f := r.attempt(data)
		use(&f, streamedUsage(data))
		f.Flags |= fact.Failed
		r.Add(&f)
		r.Abandoned = f.Key
		r.Attempt++
		r.Sent = r.Clock
	case "llm/retry":
		f := r.attempt(data)
		if r.Abandoned != "" {
			f.Key = r.Abandoned
		} else {
			r.Attempt++
		}
		emit.Failure(&f, cmp.Or(data.Get("failure.message").Str, data.Get("failure.code").Str))
		r.Add(&f)
		r.Sent = r.Clock
		r.Abandoned = ""
	case "assistant/message":
		r.answer(data)
	case "compaction/start":
		r.Compacting = r.Clock
	case "compaction/summary":
		r.summary(data)
	case "compaction/end":
		if r.Compacting != 0 {
			r.Conclude(r.momentKey("compaction"), thread.Compaction, "failed")
		}
		r.Compacting = 0
	}
}

// attempt starts the fact of the model call that is under way.
func (r *reader) attempt(data gjson.Result) fact.Fact {
	if step := r.stepKey(data); step != r.Step {
		r.Step = step
		r.Attempt = 0
		r.Sent = r.Clock
		r.Abandoned = ""
	}
	f := r.Fact(fact.Request, r.Step+" attempt "+strconv.Itoa(r.Attempt))
	f.Start = r.Sent
	f.End = r.Clock
	f.Provider = r.Provider
	f.Model = r.Model
	f.Effort = r.Effort
	f.Window = r.Window
	return f
}

func (r *reader) answer(data gjson.Result) {
	f := r.attempt(data)
	var usage, message gjson.Result
	data.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "usage":
			usage = value
		case "message":
			message = value
		}
		return true
	})
	var text, reasoning string
	message.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id": // Formats differ in which attempts they record, but not in this.
			f.Alias = r.Step + " message " + value.Str
		case "source":
			f.Provider = cmp.Or(value.Get("provider").Str, f.Provider)
			f.Model = cmp.Or(value.Get("model").Str, f.Model)
		case "content":
			for _, block := range value.Array() {
				switch block.Get("type").Str {
				case "text":
					text += block.Get("text").Str
				case "reasoning":
					reasoning += block.Get("text").Str
				}
			}
		}
		return true
	})
	if !usage.IsObject() {
		usage = streamedUsage(data)
	}
	f.Confidence = fact.Measured
	use(&f, usage)
	emit.Answer(&f, text, reasoning)
	r.Add(&f)
	r.Attempt++
	r.Sent = r.Clock
	r.Abandoned = ""
}

func (r *reader) summary(data gjson.Result) {
	key := r.momentKey("compaction")
	summary := emit.Text(data.Get("summary"))
	f := r.Fact(fact.Request, key)
	f.Purpose = thread.Compaction
	f.Start = cmp.Or(r.Compacting, r.Clock)
	f.End = r.Clock
	f.Provider = cmp.Or(data.Get("provider").Str, r.Provider)
	f.Model = cmp.Or(data.Get("model").Str, r.Model)
	use(&f, data.Get("usage"))
	r.Add(&f)
	r.Compacted(key+" applied", summary)
	r.Compacting = 0
	r.Sent = r.Clock
}

// streamedUsage is the last usage chunk in a stream of format 2 or later.
func streamedUsage(data gjson.Result) (usage gjson.Result) {
	for _, item := range data.Get("stream").Array() {
		if chunk := item.Get("chunk"); chunk.Get("type").Str == "usage" {
			usage = chunk.Get("usage")
		}
	}
	return usage
}

func use(f *fact.Fact, usage gjson.Result) {
	if usage.IsObject() {
		f.SetUsage(model.Tokens{
			Input: usage.Get("inputTokens").Int(), Output: usage.Get("outputTokens").Int(), Reasoning: usage.Get("reasoningTokens").Int(),
			CacheRead: usage.Get("cacheReadTokens").Int(), CacheWrite: usage.Get("cacheWriteTokens").Int(),
		})
	}
}
