package opencode

import (
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/collector/internal/sniff"
	"github.com/hmz/hmz/internal/model"
)

// isFinal reports whether the reason that a response stopped ends its turn.
func isFinal(finish string) bool {
	return finish != "" && finish != "tool-calls" && finish != "unknown"
}

// effortOf is the effort that a model's variant stands for.
func effortOf(variant rawjson.Value) string {
	if variant.Is("default") {
		return ""
	}
	return variant.Text()
}

// tokensOf reads the counts of a message or a step, as they are written.
func tokensOf(usage rawjson.Value) model.Tokens {
	counts := usage.Get("tokens")
	return model.Tokens{
		Input:      counts.Get("input").Int(),
		Output:     counts.Get("output").Int(),
		Reasoning:  counts.Get("reasoning").Int(),
		CacheRead:  counts.Get("cache.read").Int(),
		CacheWrite: counts.Get("cache.write").Int(),
	}
}

// setUsage gives a request the usage of a message or a step. That is all zero until the response
// ends. version is that of the program that began the session, if it may have written this too.
func setUsage(request *emit.Request, usage rawjson.Value, version string) {
	t := tokensOf(usage)
	if !outputHoldsReasoning(t, usage.Get("tokens.total"), request.Model, version) {
		t.Output += t.Reasoning
	}
	if t != (model.Tokens{}) {
		request.Usage = emit.ExclusiveUsage(t)
		request.Cost = model.Dollars(usage.Get("cost").Float())
	}
}

// outputHoldsReasoning reports whether an old version has left the counts as the API gave them.
// Until late in 1.1 there was no total to tell by. Of the APIs, only Google's counts reasoning apart.
func outputHoldsReasoning(t model.Tokens, total rawjson.Value, modelName, version string) bool {
	if total.IsNumber() {
		return t.Total() == total.Int()
	}
	isOld := producer.HasAnyPrefix(version, "0.", "1.0.", "1.1.") && !strings.HasPrefix(version, "0.0.0-") // A preview's.
	return isOld && t.Reasoning <= t.Output && !strings.Contains(modelName, "gemini")
}

// noteUnknown is for a row from which no usage was read. It says so if the row seems to have some.
func noteUnknown(w emit.Writer, id, kind string, created int64, data rawjson.Value) {
	if sniff.HasUsage(data) {
		w.UnknownUsage(emit.Unknown{ID: id, At: timeOf(created), What: kind})
	}
}
