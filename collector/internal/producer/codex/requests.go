package codex

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A response is what the model has sent since usage was last reported.
type response struct {
	Began     model.Time `json:"Began"`
	Latest    model.Time `json:"Heard"`              // The time of its latest part.
	ID        string     `json:"ID,omitempty"`       // Of its parts, which are stated before its own ID is known.
	Blocks    int64      `json:"Blocks,omitempty"`   // How many have been stated.
	Unplaced  []string   `json:"Unplaced,omitempty"` // The calls since the last of those.
	Text      string     `json:"Text,omitempty"`     // Enough of each for a title.
	Reasoning string     `json:"Reasoning,omitempty"`
	Searches  int64      `json:"Searches,omitempty"` // The web searches that the provider made for it.
	Calls     bool       `json:"Calls,omitempty"`
	Failed    bool       `json:"Failed,omitempty"`
}

// maxUnplaced bounds the calls that await a later block. The rest are placed by their times.
const maxUnplaced = 64

// A ledger reconciles the two accounts that a rollout keeps: a record for each
// response, in new versions, and a running total that is written again and again.
//
// Each request must be stated once, whichever account reports it first. The first report is
// stated and kept as unmatched. A report of the same counts from the other account is its twin,
// and only adds what that account alone knows: a record has the response's id, and a total has
// the request's place in history. For example, a total that grows by 900 in and 40 out, and then
// a record of resp_1 with 900 and 40, are one request, with resp_1 as its alias.
type ledger struct {
	Total      model.Tokens `json:"Total"`
	Series     string       `json:"Series"`   // The place in history of the latest total.
	Inherits   bool         `json:"Inherits"` // The total starts at the parent's.
	Unmatched  []entry      `json:"Unmatched,omitempty"`
	Latest     string       `json:"Latest"` // The latest request, if it called no tool.
	Compaction compaction   `json:"Compaction"`

	Record      recordedResponse `json:"Record,omitzero"`
	ResponseIDs recentIDs        `json:"ResponseIDs,omitempty"`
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
			t.Input = value.Int()
		case "cached_input_tokens", "cache_read_input_tokens":
			t.CacheRead = value.Int()
		case "cache_write_input_tokens":
			t.CacheWrite = value.Int()
		case "output_tokens", "completion":
			t.Output = value.Int()
		case "reasoning_output_tokens":
			t.Reasoning = value.Int()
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

// continueResponse notes that a part of the model's response has come.
func (l *line) continueResponse() *response {
	r := &l.Response
	r.Began = cmp.Or(r.Began, l.Asked)
	r.Latest = l.at
	r.Failed = false
	l.Prompt = ""
	return r
}

func (l *line) answer() {
	r := l.continueResponse()
	if text := producer.Text(l.Get("content")); text != "" {
		r.Text = cmp.Or(r.Text, emit.Excerpt(text))
		l.writeBlock((*emit.Response).AddText, text)
		if l.Plan.Planning && strings.Contains(text, "<proposed_plan>") {
			_, proposed, _ := strings.Cut(text, "<proposed_plan>")
			l.proposePlan(proposed)
		}
	}
}

func (l *line) reasoning() {
	r := l.continueResponse()
	// A model that does not hide its reasoning has it as content, in place of a summary.
	if text := cmp.Or(producer.Text(l.Get("summary")), producer.Text(l.Get("content"))); text != "" {
		r.Reasoning = cmp.Or(r.Reasoning, emit.Excerpt(text))
		l.writeBlock((*emit.Response).AddReasoning, text)
	}
}

// writeBlock states a block of the response at once, so that no text waits in the saved state for
// usage that may never come. Once that has come, reconcile joins the blocks to their request.
func (l *line) writeBlock(add func(*emit.Response, string), text string) {
	r := &l.Response
	if r.ID == "" {
		r.ID = emit.ID(l.position(), "response")
	}
	request := emit.Request{ID: r.ID, Parent: l.Turn, Response: emit.ResponseFrom(r.Blocks), Model: l.Model}
	if !l.Fork.Replaying { // A copy with no time shows only as part of a request that is kept.
		request.Start = min(cmp.Or(r.Began, l.at), l.at)
		request.End = l.at
	}
	for _, id := range r.Unplaced {
		request.Response.AddCall(id)
	}
	add(&request.Response, text)
	request.Final = !l.Tasked && !r.Calls && request.Response.HasText()
	l.out().RequestHint(request)
	r.Blocks += int64(len(r.Unplaced)) + 1
	r.Unplaced = nil
}

// usageRecord reads the record of one response.
func (l *line) usageRecord() {
	usage := l.Get("usage")
	if !usage.IsObject() {
		return
	}
	used := tokens(usage)
	request := emit.Request{
		ID:    l.position(),
		End:   l.at,
		Model: l.Get("model").Text(),
		Tier:  l.Get("service_tier").Text(),
	}
	request.IsSum = l.Get("type").Is("turn.completed")
	if total := l.Get("thread_token_usage"); total.IsObject() {
		request.Position = series(tokens(total), used)
	}
	id := l.Get("response_id").Text()
	if id == "" {
		l.reconcile(request, "", used, true)
		return
	}

	key, isRepeat := l.responseKey(id, cmp.Or(request.Position, series(used, used)))
	if isRepeat {
		l.w.KnownUsage()
		return
	}
	request.ID = key
	l.reconcile(request, id, used, true)
}

// tokenCount reads the running total.
func (l *line) tokenCount() {
	l.rateLimits()
	info := l.Get("info")
	if !info.Exists() {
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
			l.Window = cmp.Or(value.Int(), l.Window)
		}
	}
	if total.IsObject() || last.IsObject() { // Whether or not they add anything.
		l.w.KnownUsage()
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
	inherited := l.Ledger.Inherits && l.Response.Latest == 0 && used != l.Ledger.Total
	l.Ledger.Inherits = l.Ledger.Inherits && !total.IsObject()
	if inherited || used == (model.Tokens{}) {
		return
	}
	// The total may be written only after the response's tools have run.
	request := emit.Request{ID: l.position(), End: cmp.Or(l.Response.Latest, l.at)}
	request.Position = series(l.Ledger.Total, used)
	l.Ledger.Series = request.Position
	l.reconcile(request, "", used, false)
}

// reconcile states a request from a record or from the total, unless the other account already has.
// issued is the id that the API gave the response, if that is known.
func (l *line) reconcile(request emit.Request, issued string, used model.Tokens, recorded bool) {
	ledger := &l.Ledger
	ledger.Inherits = false

	if twin, found := ledger.takeTwin(used, recorded); found {
		l.w.KnownUsage()
		if recorded {
			// With an end, this alias outranks the one that joins the request's blocks to it.
			l.out().RequestHint(emit.Request{ID: twin.Key, Alias: request.ID, Model: request.Model, End: request.End})
		} else if request.Position != twin.Series {
			l.out().CorrectRequest(emit.Request{ID: twin.Key, History: request.History})
		}
		return
	}
	ledger.addUnmatched(entry{
		Key: request.ID, Series: request.Position, Input: used.Input, Output: used.Output, Recorded: recorded,
	})

	r := l.Response
	request.Parent = l.Turn
	request.Start = min(cmp.Or(r.Began, l.Asked, request.End), request.End)
	request.Billed = request.End
	request.Model = cmp.Or(request.Model, l.Model)
	request.Tier = cmp.Or(request.Tier, l.Tier)
	request.Provider = l.Provider
	request.WebSearches = r.Searches
	request.Effort = l.Effort
	request.Window = l.Window
	request.Usage = emit.InclusiveUsage(used)
	request.Title = cmp.Or(r.Text, r.Reasoning)
	request.Final = !l.Tasked && !r.Calls
	request.Replayed = l.Fork.Replaying
	l.out().Issued(request.ID, issued).Request(request)

	if r.ID != "" {
		l.out().RequestHint(emit.Request{ID: r.ID, Alias: request.ID})
	}
	l.Asked = max(l.Asked, request.End)
	l.Response = response{}
	ledger.Latest = request.ID
	if r.Calls {
		ledger.Latest = ""
	}
}

// takeTwin removes the other account's report of the same counts, if there is one.
func (l *ledger) takeTwin(used model.Tokens, recorded bool) (twin entry, found bool) {
	for i, e := range l.Unmatched {
		if e.Recorded != recorded && e.Input == used.Input && e.Output == used.Output {
			l.Unmatched = slices.Delete(l.Unmatched, i, i+1)
			return e, true
		}
	}
	return entry{}, false
}

func (l *ledger) addUnmatched(added entry) {
	if !added.Recorded { // A record follows its total at once, if at all.
		l.Unmatched = slices.DeleteFunc(l.Unmatched, func(e entry) bool { return !e.Recorded })
	}
	l.Unmatched = append(l.Unmatched, added)
	l.Unmatched = slices.Delete(l.Unmatched, 0, max(len(l.Unmatched)-maxUnmatched, 0))
}

func (l *line) failure() {
	if l.Fork.Replaying {
		return
	}
	request := emit.Request{ID: l.position(), Parent: l.Turn, Start: l.at, End: l.at, Model: l.Model}
	request.Fail(cmp.Or(l.Get("message").Text(), l.Get("error.message").Text(), "error"))
	l.out().Request(request)
	l.Response.Failed = true
}

func (l *line) compacted() {
	if !l.Fork.Replaying {
		l.out().Compaction(emit.Compaction{ID: l.position(), Parent: l.Turn, Start: l.at, End: l.at})
	}
	l.Asked = l.at

	l.w.KnownUsage() // It may hold a copy of its request's record.
	request := l.Get("compaction_response_id").Text()
	if request == l.Ledger.Record.Issued {
		request = l.Ledger.Record.Key
	}
	if request == "" && l.Get("message").Text() != "" { // The summary is the model's latest answer.
		request = l.Ledger.Latest
	}
	if request == "" {
		return
	}
	l.out().RequestHint(emit.Request{ID: request, Purpose: emit.PurposeCompaction})
	before := l.Get("resume_metadata.previous_turn_settings")
	l.Ledger.Compaction = compaction{Key: request, Model: before.Get("model").Text(), Hash: before.Get("comp_hash").Text()}
}

// correctCompaction corrects the record of a compaction that a change of model
// caused: it was sent to the old model, and is recorded under the new.
func (l *line) correctCompaction() {
	if c := l.Ledger.Compaction; c.Hash != "" && !l.Get("comp_hash").Is(c.Hash) {
		l.out().CorrectRequest(emit.Request{ID: c.Key, Model: c.Model})
	}
	l.Ledger.Compaction = compaction{}
}
