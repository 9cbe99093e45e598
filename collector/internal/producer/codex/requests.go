package codex

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// A response is what the model has sent since usage was last reported.
type response struct {
	Began     int64  `json:"Began"`
	Heard     int64  `json:"Heard"`
	Text      string `json:"Text,omitempty"`
	Reasoning string `json:"Reasoning,omitempty"`
	Calls     bool   `json:"Calls,omitempty"`
	Failed    bool   `json:"Failed,omitempty"`
}

// A ledger reconciles the two accounts that a rollout keeps: a record for each
// response, in new versions, and a running total that is written again and again.
type ledger struct {
	Total      model.Tokens `json:"Total"`
	Series     string       `json:"Series"`   // The place in history of the latest total.
	Inherits   bool         `json:"Inherits"` // The total starts at the parent's.
	Unmatched  []entry      `json:"Unmatched,omitempty"`
	Latest     string       `json:"Latest"` // The latest request, if it called no tool.
	Compaction compaction   `json:"Compaction"`
}

// An entry is a request that only one of the accounts has reported.
type entry struct {
	Key      string `json:"Key"`
	Series   string `json:"Series"`
	Input    int64  `json:"Input"`
	Output   int64  `json:"Output"`
	Recorded bool   `json:"Recorded"`
}

// maxUnmatched is how far one account may run ahead of the other.
const maxUnmatched = 4

// A compaction is one that has run in this turn, with the settings of the turn before.
type compaction struct {
	Key   string `json:"Key"`
	Model string `json:"Model"`
	Hash  string `json:"Hash"`
}

// tokens reads usage, whose input includes the cached tokens.
func tokens(usage rawjson.Value) (t model.Tokens) {
	for key, value := range usage.Fields() {
		switch key {
		case "input_tokens", "prompt":
			t.Input = value.Parse().Int()
		case "cached_input_tokens", "cache_read_input_tokens":
			t.CacheRead = value.Parse().Int()
		case "cache_write_input_tokens":
			t.CacheWrite = value.Parse().Int()
		case "output_tokens", "completion":
			t.Output = value.Parse().Int()
		case "reasoning_output_tokens":
			t.Reasoning = value.Parse().Int()
		}
	}
	return t
}

// series names the request that brought the running total to a value.
func series(total, last model.Tokens) string {
	name := make([]byte, 0, 32)
	for _, n := range [...]int64{total.Input, total.CacheRead, total.Output, last.Input, last.Output} {
		name = strconv.AppendInt(append(name, '.'), n, 36)
	}
	return string(name)
}

func (l *line) hear() *response {
	r := &l.Response
	r.Began = cmp.Or(r.Began, l.Asked)
	r.Heard = l.at
	r.Failed = false
	return r
}

func extend(text *string, more string) {
	if *text != "" && more != "" {
		more = *text + "\n" + more
	}
	if more != "" && len(*text) < fact.MaxContent {
		*text = more
	}
}

func (l *line) said() { extend(&l.hear().Text, emit.RawText(field(l.payload, "content"))) }

func (l *line) thought() { extend(&l.hear().Reasoning, emit.RawText(field(l.payload, "summary"))) }

func (l *line) usageRecord() {
	usage := field(l.payload, "usage")
	if !usage.IsObject() {
		return
	}
	used := tokens(usage)
	f := l.fact(fact.Request, cmp.Or(l.Get("response_id").Str, l.position()))
	f.Model = l.Get("model").Str
	f.Tier = l.Get("service_tier").Str
	f.End = l.at
	if total := field(l.payload, "thread_token_usage"); total.IsObject() {
		f.Series = series(tokens(total), used)
	}
	l.book(&f, used, true)
}

func (l *line) tokenCount() {
	info := field(l.payload, "info")
	if info == "" {
		info = l.payload
	}
	var total, last rawjson.Value
	for key, value := range info.Fields() {
		switch key {
		case "total_token_usage":
			total = value
		case "last_token_usage":
			last = value
		case "model_context_window":
			l.Window = cmp.Or(value.Parse().Int(), l.Window)
		}
	}
	before := l.Ledger.Total
	used := tokens(last)
	if total.IsObject() {
		l.Ledger.Total = tokens(total)
		if l.Ledger.Total == before {
			return
		}
		if !last.IsObject() {
			used = l.Ledger.Total
			if used.Input >= before.Input { // Else the total has started anew.
				used = used.Since(before)
			}
		}
	} else {
		if !last.IsObject() {
			used = tokens(info)
		}
		l.Ledger.Total.Add(used)
	}
	inherited := l.Ledger.Inherits && l.Response.Heard == 0 && used != l.Ledger.Total
	l.Ledger.Inherits = l.Ledger.Inherits && !total.IsObject()
	if inherited || used == (model.Tokens{}) {
		return
	}
	// The total may be written only after the response's tools have run.
	f := l.fact(fact.Request, l.position())
	f.Series = series(l.Ledger.Total, used)
	f.End = cmp.Or(l.Response.Heard, l.at)
	l.Ledger.Series = f.Series
	l.book(&f, used, false)
}

// book states a request, unless the other account already has.
func (l *line) book(f *fact.Fact, used model.Tokens, recorded bool) {
	ledger := &l.Ledger
	ledger.Inherits = false
	if i := slices.IndexFunc(ledger.Unmatched, func(e entry) bool {
		return e.Recorded != recorded && e.Input == used.Input && e.Output == used.Output
	}); i >= 0 {
		twin := ledger.Unmatched[i]
		ledger.Unmatched = slices.Delete(ledger.Unmatched, i, i+1)
		if recorded {
			l.out.Add(&fact.Fact{Kind: fact.Request, Key: twin.Key, Alias: f.Key, Session: l.Session, Model: f.Model})
		} else if f.Series != twin.Series {
			l.out.Add(&fact.Fact{Kind: fact.Request, Confidence: fact.Measured, Key: twin.Key, Session: l.Session, Series: f.Series})
		}
		return
	}
	if !recorded { // A record follows its total at once, if at all.
		ledger.Unmatched = slices.DeleteFunc(ledger.Unmatched, func(e entry) bool { return !e.Recorded })
	}
	ledger.Unmatched = append(ledger.Unmatched, entry{f.Key, f.Series, used.Input, used.Output, recorded})
	ledger.Unmatched = slices.Delete(ledger.Unmatched, 0, max(len(ledger.Unmatched)-maxUnmatched, 0))

	r := l.Response
	f.Model = cmp.Or(f.Model, l.Model)
	f.Tier = cmp.Or(f.Tier, l.Tier)
	f.Effort = l.Effort
	f.Window = l.Window
	f.Start = min(cmp.Or(r.Began, l.Asked, f.End), f.End)
	f.At = f.End
	f.SetInclusiveUsage(used)
	emit.Answer(f, r.Text, r.Reasoning)
	f.Set(fact.Final, !l.Tasked && !r.Calls)
	f.Set(fact.Replayed, l.Fork.Replaying)
	l.out.Add(f)
	l.Asked = max(l.Asked, f.End)
	l.Response = (response{})
	ledger.Latest = f.Key
	if r.Calls {
		ledger.Latest = ""
	}
}

func (l *line) failure() {
	if l.Fork.Replaying {
		return
	}
	f := l.fact(fact.Request, l.position())
	emit.Failure(&f, cmp.Or(l.Get("message").Str, l.Get("error.message").Str, "error"))
	f.Model = l.Model
	f.Start = l.at
	f.End = l.at
	l.Response.Failed = true
	l.out.Add(&f)
}

func (l *line) compacted() {
	if !l.Fork.Replaying {
		f := l.fact(fact.Event, l.position())
		f.Name = "compacted"
		f.Start = l.at
		f.End = l.at
		l.out.Add(&f)
	}
	key := l.Get("compaction_response_id").Str
	if key == "" && l.Get("message").Str != "" { // The summary is the model's latest answer.
		key = l.Ledger.Latest
	}
	l.Asked = l.at
	if key == "" {
		return
	}
	l.out.Add(&fact.Fact{Kind: fact.Request, Key: key, Session: l.Session, Purpose: "compaction"})
	before := l.Get("resume_metadata.previous_turn_settings")
	l.Ledger.Compaction = compaction{key, before.Get("model").Str, before.Get("comp_hash").Str}
}

// rebookCompaction mends the record of a compaction that a change of model
// caused: it was sent to the old model, and is recorded under the new.
func (l *line) rebookCompaction() {
	if c := l.Ledger.Compaction; c.Hash != "" && c.Hash != l.Get("comp_hash").Str {
		l.out.Add(&fact.Fact{Kind: fact.Request, Confidence: fact.Measured, Key: c.Key, Session: l.Session, Model: c.Model})
	}
	l.Ledger.Compaction = compaction{}
}
