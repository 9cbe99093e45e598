package page

import (
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// exchangeOf says what was new in a request's prompt, and which tools its response called.
// Transcripts store neither with the request, so both are taken from the turn around it.
func exchangeOf(request *model.Item) []detail {
	exchanges := analysis.ExchangesOf(request.Turn.Session)
	i := slices.IndexFunc(exchanges, func(e analysis.Exchange) bool { return e.Request == request })
	if i < 0 {
		return nil
	}

	var inputs, calls []string
	for _, call := range exchanges[i].Results {
		inputs = append(inputs, headed("Result of "+call.Name, call.Content.Output, call.Title))
	}
	var previous *model.Item
	if i > 0 {
		previous = exchanges[i-1].Request
	}
	inputs = append(inputs, promptsBetween(previous, request)...)
	for _, call := range exchanges[i].Calls {
		calls = append(calls, headed(call.Name, call.Content.Input, call.Title))
	}

	var details []detail
	if len(inputs) > 0 && request.Content.Input == "" {
		details = append(details, detail{"new_input", mask.Text(strings.Join(inputs, "\n\n"))})
	}
	if len(calls) > 0 {
		details = append(details, detail{"tool_calls", mask.Text(strings.Join(calls, "\n\n"))})
	}
	return details
}

// promptsBetween lists the prompts of a request's turn that came after the previous request, which may be nil.
func promptsBetween(previous, request *model.Item) []string {
	turn := request.Turn
	var prompts []string
	first := slices.Index(turn.Items, previous) + 1
	if first == 0 && turn.Content.Input+turn.Title != "" {
		prompts = append(prompts, headed("Prompt", turn.Content.Input, turn.Title))
	}
	for _, it := range turn.Items[first:] {
		if it == request {
			break
		}
		if it.Kind == model.KindEvent && it.Name == model.LaterPrompt {
			prompts = append(prompts, headed("Prompt", it.Content.Input, it.Title))
		}
	}
	return prompts
}

// headed is a text below its heading. Where no text is stored, it is the heading with a title.
func headed(heading, text, title string) string {
	if text == "" {
		return strings.TrimSpace(heading + " " + title)
	}
	return heading + "\n" + text
}
