package claude

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// noteRefusal reads the block that marks where one model declined and another took over.
func (l *line) noteRefusal(fallback rawjson.Value) {
	switch fallback.Get("trigger.category").Text() {
	case "bio", "frontier_llm", "reasoning_extraction":
		l.Response.BilledRefusals = append(l.Response.BilledRefusals, fallback.Get("from.model").Text())
	}
}

// writeIterations states the passes within a request that are billed beside its own usage, which covers
// only the attempt that answered. If that was a fallback model's, it gives the request that model.
func (l *line) writeIterations(request *emit.Request, iterations []rawjson.Value) {
	if len(iterations) == 0 {
		return
	}
	asked := request.Model
	answeredFrom := firstOfAnswer(iterations)
	for i, iteration := range iterations {
		modelName := iteration.Field("model").Text()
		var purpose, outcome string
		switch kind := iteration.Field("type").Text(); kind {
		case "advisor_message":
			purpose = "advisor"
		case "compaction":
			purpose = emit.PurposeCompaction
		case "message", "fallback_message":
			if i >= answeredFrom {
				if kind == "fallback_message" {
					l.w.AnsweredBy(request.ID, cmp.Or(modelName, asked))
				}
				continue
			}
			if iteration.Field("output_tokens").Int() == 0 && !slices.Contains(l.Response.BilledRefusals, modelName) {
				continue
			}
			purpose = "refusal"
			outcome = "declined"
		default:
			if len(iterations) == 1 { // It can only be the attempt that answered.
				continue
			}
			id := emit.ID(request.ID, strconv.Itoa(i))
			l.w.UnknownUsage(emit.Unknown{ID: id, At: request.Billed, What: "iteration " + kind})
			continue
		}

		tokens, tier, _ := readUsage(iteration, new(emit.Billing))
		if purpose != "advisor" {
			tier = cmp.Or(tier, request.Tier)
		}
		id := emit.ID(request.ID, purpose, strconv.Itoa(i))
		l.w.Issued(request.ID, l.Response.Message).Request(emit.Request{
			ID:      id,
			Parent:  l.Turn,
			Start:   request.Start,
			End:     request.End,
			Billed:  request.Billed,
			Model:   cmp.Or(modelName, asked),
			Tier:    tier,
			Purpose: purpose,
			Outcome: outcome,
			Usage:   emit.ExclusiveUsage(tokens),
			Billing: emit.Billing{USOnly: request.USOnly},
		})
	}
}

// firstOfAnswer is the index at which the attempt that answered begins. Those before it were declined.
func firstOfAnswer(iterations []rawjson.Value) (first int) {
	var latest rawjson.Value
	for i, iteration := range iterations {
		if !iteration.Field("type").Is("fallback_message") {
			continue
		}
		if !latest.Exists() || latest.Field("model").Raw() != iteration.Field("model").Raw() {
			first = i
		}
		latest = iteration
	}
	return first
}
