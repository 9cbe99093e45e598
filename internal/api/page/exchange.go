package page

import (
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// exchangeOf says what was new in a request's prompt, and which tools its response called.
// Transcripts store neither with the request, so both are taken from the turn around it.
func exchangeOf(request *model.Item) []detail {
	var details []detail
	add := func(name string, texts []string) {
		if len(texts) > 0 {
			details = append(details, detail{name, mask.Text(strings.Join(texts, "\n\n"))})
		}
	}
	if request.Content.Input == "" {
		add("new_input", newInputOf(request))
	}

	var calls []string
	for _, call := range callsOf(request) {
		calls = append(calls, headed(call.Name, call.Content.Input, call.Title))
	}
	add("tool_calls", calls)
	return details
}

// newInputOf lists the prompts and the results that came between the previous response and a request.
func newInputOf(request *model.Item) []string {
	turn := request.Turn
	var texts []string
	var since model.Time

	previous := previousResponse(request)
	if previous == nil {
		texts = append(texts, headed("Prompt", turn.Content.Input, turn.Title))
	} else {
		since = previous.End
		for _, call := range callsOf(previous) {
			texts = append(texts, headed("Result of "+call.Name, call.Content.Output, call.Title))
		}
	}

	for _, it := range turn.Items {
		isPrompt := it.Kind == model.KindEvent && it.Name == model.LaterPrompt
		if isPrompt && it.Start >= since && it.Start <= max(request.Start, request.End-1) {
			texts = append(texts, headed("Prompt", it.Content.Input, it.Title))
		}
	}
	return texts
}

// headed is a text below its heading. Where no text is stored, it is the heading with a title.
func headed(heading, text, title string) string {
	if text == "" {
		return strings.TrimSpace(heading + " " + title)
	}
	return heading + "\n" + text
}

func isResponse(it *model.Item) bool {
	return it.Kind == model.KindRequest && it.IsWork() && !it.Failed
}

// previousResponse is the turn's last request before the given one that did not fail, or nil.
func previousResponse(request *model.Item) *model.Item {
	items := request.Turn.Items
	for _, it := range slices.Backward(items[:slices.Index(items, request)]) {
		if isResponse(it) {
			return it
		}
	}
	return nil
}

// callsOf lists the calls that a response names, or else those that began before the next response.
func callsOf(request *model.Item) []*model.Item {
	var calls []*model.Item
	for _, part := range request.Request.Parts {
		if part.Kind == model.PartToolCall {
			calls = append(calls, part.Item)
		}
	}
	if len(calls) > 0 || request.Failed {
		return calls
	}

	items := request.Turn.Items
	for _, it := range items[slices.Index(items, request)+1:] {
		if isResponse(it) {
			break
		}
		if it.Kind == model.KindToolCall {
			calls = append(calls, it)
		}
	}
	return calls
}
