package opencode

import (
	"cmp"
	"strconv"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
)

// request is what the rows of version 2 that stand for a request have in common.
func (r *row) request(version string) emit.Request {
	request := emit.Request{
		ID:       r.id,
		Start:    timeOf(r.created),
		Model:    r.Get("model.id").Text(),
		Provider: r.Get("model.providerID").Text(),
		Effort:   effortOf(r.Get("model.variant")),
	}
	setUsage(&request, r.Value, version)
	if request.Usage.Total() == 0 {
		noteUnknown(r.w, r.id, r.kind, r.created, r.Value)
	}

	// A retry takes over the row of the attempt that failed.
	failure := r.Get("error")
	if failure.IsObject() && !failure.Get("type").Is("aborted") && !r.Get("retry").IsObject() {
		request.Fail(cmp.Or(failure.Get("message").Text(), failure.Get("type").Text()))
	}
	return request
}

// response reads a row of type assistant. version is that of the program that began the session.
func (r *row) response(content []rawjson.Value, version string) {
	streamed := r.Get("time.streamed").Int()
	if streamed != 0 { // It is no copy of what an older version wrote.
		version = ""
	}
	request := r.request(version)
	request.End = timeOf(cmp.Or(streamed, r.Get("time.completed").Int()))
	request.Final = isFinal(r.Get("finish").Text())

	var response emit.Response
	for i, block := range content {
		switch block.Get("type").Text() {
		case "text":
			response.AddText(block.Get("text").Text())
		case "reasoning":
			response.AddReasoning(block.Get("text").Text())
		case "tool":
			response.AddCall(r.call(i, block))
		}
	}
	if request.End != 0 {
		request.Response = response
	}
	r.w.Request(request)
}

// call reads a call, and returns its ID.
func (r *row) call(place int, block rawjson.Value) string {
	state := block.Get("state")
	ran := block.Get("time.ran").Int()
	call := emit.ToolCall{
		ID:     emit.ID(r.id, strconv.Itoa(place)), // Some providers repeat their ids.
		Parent: r.id,
		Start:  timeOf(cmp.Or(ran, block.Get("time.created").Int(), r.created)),
		End:    timeOf(block.Get("time.completed").Int()),
		Name:   block.Get("name").Text(),
		Input:  state.Get("input").Raw(),
		Output: producer.Text(state.Get("content")),
	}
	switch state.Get("status").Text() {
	case "streaming": // The model is still writing its input.
		return call.ID
	case "error":
		call.Failed = true
		call.Output = cmp.Or(state.Get("error.message").Text(), call.Output)
		call.End = cmp.Or(call.End, call.Start)
	}
	if ran == 0 && block.Get("time.created").Exists() {
		call.Alias = migratedID(r.id, block.Get("id").Text(), call.Start)
	}

	writeCall(r.w, call, state.Get("metadata"))
	writeWait(r.w, &call)
	return call.ID
}

// compaction reads a row that is both a side request and its result.
func (r *row) compaction() {
	status := r.Get("status")
	if status.Is("running") {
		return
	}
	request := r.request("")
	request.End = timeOf(r.updated)
	request.Purpose = emit.PurposeCompaction
	if request.Usage.Total() > 0 || request.Failed {
		r.w.Request(request)
	}
	if !status.Is("failed") {
		r.w.Compaction(emit.Compaction{
			ID: emit.ID(r.id, "applied"), Start: request.End, End: request.End, Summary: r.Get("summary").Text(),
		})
	}
}
