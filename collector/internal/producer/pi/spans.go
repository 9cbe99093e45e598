package pi

import (
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/schemas"
)

// translateSpan translates what Veyyon adds to the GenAI conventions, and leaves its
// spans to the dialect that reads those.
func translateSpan(r *otlp.Record, _ emit.Writer) bool {
	if !strings.HasPrefix(r.Scope, "@veyyon/") {
		return false
	}
	r.Adopt(schemas.Effort, "pi.gen_ai.request.reasoning.effort")
	if status := r.Text("pi.gen_ai.tool.status"); status != "" && status != "ok" && !r.Has("error.type") {
		r.Put("error.type", status)
	}
	switch kind := r.Text("pi.gen_ai.oneshot.kind"); {
	case strings.HasPrefix(kind, emit.PurposeCompaction):
		r.Put(schemas.Purpose, emit.PurposeCompaction)
	case kind == "branch_summary":
		r.Put(schemas.Purpose, "summary")
	case kind != "":
		r.Put(schemas.Purpose, kind)
	}
	return false
}
