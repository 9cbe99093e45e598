package claude

import (
	"strings"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// webSearchSource is the query source of the side request that the WebSearch tool makes.
const webSearchSource = "web_search_tool"

// readBilling takes from one field of a usage what it says of the price, beside the tokens.
func readBilling(billing *emit.Billing, key string, value rawjson.Value) {
	switch key {
	case "inference_geo":
		billing.USOnly = value.Is("us")
	case "server_tool_use":
		billing.WebSearches = value.Field("web_search_requests").Int()
	}
}

// guessesCost reports whether Claude Code's own cost for a model is only its default. It has
// prices for Claude alone, and a gateway or a local server may offer it any model.
func guessesCost(modelName string) bool {
	return !strings.Contains(strings.ToLower(modelName), "claude")
}

// searched states the fees of a call to WebSearch. The side request that ran up those fees is not
// in the transcript, so its tokens are known only from telemetry, whose report then replaces this.
func (l *line) searched(call string) {
	searches := l.result.Get("searchCount").Int()
	if searches == 0 {
		for result := range l.result.Get("results").Items() {
			if result.IsObject() { // The others are the model's comments.
				searches++
			}
		}
	}
	if searches == 0 {
		return
	}
	l.w.Request(emit.Request{
		ID:      emit.ID(call, "searches"),
		Parent:  l.Turn,
		Start:   l.at.Add(-time.Duration(l.result.Get("durationSeconds").Float() * float64(time.Second))),
		End:     l.at,
		Model:   l.Response.Model,
		Purpose: webSearchSource,
		Usage:   emit.ExclusiveUsage(model.Tokens{}),
		Billing: emit.Billing{WebSearches: searches},
	})
}
