package claude

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// A response is what is needed to tell the next line of one from the first line of the next.
// Their ids do not settle that: a gateway may give every response the same.
type response struct {
	Key       string `json:"Key"` // Its ID in hmz.
	Message   string `json:"Message"`
	Request   string `json:"Request,omitempty"`
	Reference string `json:"Reference,omitempty"` // To its api-request line.
	Repeats   bool   `json:"Repeats,omitempty"`   // The response before it had the same message id.

	Began     model.Time `json:"Began"` // When it was asked for.
	FirstLine model.Time `json:"FirstLine"`

	// As of its latest line.
	Prompt int64  `json:"Prompt"` // Tokens.
	Output int64  `json:"Output"`
	Stop   string `json:"Stop,omitempty"`
	Block  int64  `json:"Block,omitempty"`

	// What has come since that line.
	Results  bool `json:"Results,omitempty"`
	Prompted bool `json:"Prompted,omitempty"`

	// BilledRefusals are the models that declined it for a reason that is billed even without output.
	BilledRefusals []string `json:"BilledRefusals,omitempty"`
}

// A responseLine is what one line says of its response.
type responseLine struct {
	id, stop string
	tokens   model.Tokens
	content  rawjson.Value
}

// isFromVendor reports whether Anthropic's own API gave the response its ids, which are then unique.
func (r *response) isFromVendor() bool { return r.Key == r.Message }

// continuesResponse reports whether a line belongs to the latest response.
func (l *line) continuesResponse(part *responseLine) bool {
	r := &l.Response
	if part.id != r.Message || differ(l.request, r.Request) || differ(l.reference, r.Reference) {
		return false
	}

	promptDiffers := differ(part.tokens.Prompt(), r.Prompt)
	hasOwnRequestID := emit.LooksRandom(l.request)
	switch {
	case l.reference != "" && r.Reference != "":
		return true
	case !r.Results && !r.Prompted: // Counts may grow until the response has stopped.
		return !promptDiffers || r.Stop == "" || hasOwnRequestID
	case promptDiffers:
		return false
	case hasOwnRequestID, l.at == r.FirstLine && part.tokens.Output == r.Output:
		return true
	case r.Prompted:
		return false
	}

	// Tools run while the response streams, so their results may lie between its lines.
	hadStopped := r.Stop != "" && (part.stop != r.Stop || part.tokens.Output != r.Output)
	beginsAnew := l.blockIndex.IsNumber() && l.blockIndex.Int() <= r.Block || part.content.Get("0.id").Is(l.LastCall)
	return !hadStopped && !beginsAnew && (r.Prompt > 0 || emit.LooksRandom(part.id))
}

// differ reports whether two values are both known, and not equal.
func differ[T comparable](a, b T) bool {
	var unknown T
	return a != unknown && b != unknown && a != b
}

// noteResponseLine makes a line the latest of its response.
func (l *line) noteResponseLine(part *responseLine) {
	r := &l.Response
	r.Prompt = part.tokens.Prompt()
	r.Output = part.tokens.Output
	r.Stop = part.stop
	r.Block = l.blockIndex.Int()
	r.Results = false
	r.Prompted = false
}

// beginResponse takes note of the first line of a response.
func (l *line) beginResponse(part *responseLine, request *emit.Request) {
	l.Opening = cmp.Or(l.Opening, part.id)
	l.Response = response{
		Message:   part.id,
		Request:   l.request,
		Reference: l.reference,
		Repeats:   part.id == l.Response.Message,
		Began:     min(cmp.Or(l.Last, l.at), l.at),
		FirstLine: l.at,
	}
	r := &l.Response
	r.Key = l.keyOf(part)

	if attempt := cmp.Or(l.reference, l.Attempt); attempt != "" {
		if attempt == l.Attempt {
			r.Began = min(l.Sent, l.at)
		}
		l.w.RequestHint(emit.Request{ID: r.Key, Alias: attempt, Parent: l.Turn})
	}
	l.Attempt = ""

	if !l.Linked {
		request.ForkLink = l.forkLink(part)
	}
	l.Linked = true
	if l.copiedFrom != "" && l.copiedFrom != l.root && l.agent == "" {
		l.w.SessionHint(emit.Session{ForkedFrom: l.copiedFrom, Updated: l.at})
	}
}

// keyOf makes the ID of the response that a line begins. The less its message id is to be trusted,
// the more goes into that of what a fork's copy keeps. A subagent's first may repeat an id of its parent's.
func (l *line) keyOf(part *responseLine) string {
	opensSubagent := l.agent != "" && part.id == l.Opening
	switch {
	case l.Response.Repeats || !emit.LooksRandom(part.id):
		return l.stampedID(part)
	case strings.HasPrefix(l.request, "req_") && !opensSubagent:
		return part.id
	}
	return emit.UseID(part.id, strconv.FormatInt(part.tokens.Prompt(), 10))
}

// stampedID tells a response by its time and its counts.
func (l *line) stampedID(part *responseLine) string {
	prompt := strconv.FormatInt(part.tokens.Prompt(), 10)
	return emit.UseID(part.id, emit.TimeID(l.at), prompt, strconv.FormatInt(part.tokens.Output, 10))
}

// forkLink is a name that only the sessions with a copy of the response have.
func (l *line) forkLink(part *responseLine) string {
	if emit.LooksRandom(l.request) {
		return emit.ID(part.id, l.request)
	}
	return l.stampedID(part)
}
