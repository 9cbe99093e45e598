package codex

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
)

// An interactive session asks for its title in a thread of its own, which has no rollout and names no
// parent. Its prompt is some instructions and then the start of the session's first prompt. So the two
// are matched by machine, time and length, which is logged even when the text is withheld.
const (
	titleInstructions = "Generate a concise, single-line task title"
	titleQuote        = "User prompt:\n"
	// These are as of 0.177.3, which cuts the whole at 960 bytes.
	titleInstructionsLength = 413
	longestTitlePrompt      = 960
	// comparedLength is a little less than a quote can be, since a withheld prompt is measured in characters.
	comparedLength = 480
)

// linkTitle names a turn for its title request, and states that it is such a request if it may be one.
func linkTitle(r *otlp.Record, w emit.Writer, turn *emit.Turn) {
	nameOf := func(length int64) string {
		return emit.ID("prompt", r.Resource.Text("host.name"), strconv.FormatInt(min(length, comparedLength), 10))
	}
	length := cmp.Or(int64(len(strings.TrimSpace(turn.Prompt))), r.Count("prompt_length"))
	side := emit.SideTurn{ID: turn.ID, Start: turn.Start, Purpose: "title"}

	if strings.HasPrefix(turn.Prompt, titleInstructions) {
		_, quote, _ := strings.Cut(turn.Prompt, titleQuote)
		side.Serves = nameOf(int64(len(strings.TrimSpace(quote))))
		w.SideTurn(side)
		return
	}

	w.NameTurn(turn.ID, turn.Start, nameOf(length))
	if turn.Prompt == "" && length > titleInstructionsLength && length <= longestTitlePrompt {
		side.Serves = nameOf(length - titleInstructionsLength)
		side.Presumed = true
		w.SideTurn(side)
	}
}
