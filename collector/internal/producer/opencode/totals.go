package opencode

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

const (
	// totalsQuery finds a session only while it is idle, since its totals may otherwise be ahead of its rows.
	totalsQuery = `
		SELECT tokens_input, tokens_output + tokens_reasoning, tokens_reasoning, tokens_cache_read, tokens_cache_write, cost
		FROM %s WHERE id = ?1 AND 'idle' = (
			SELECT type FROM session_message
			WHERE session_id = ?1 AND type IN ('idle', 'user', 'assistant', 'compaction') ORDER BY seq DESC LIMIT 1)`
	spendQuery = `
		SELECT type, time_created, iif(json_valid(data), json_object(
			'tokens', data -> 'tokens', 'cost', data -> 'cost', 'model', data -> 'model'), '{}')
		FROM session_message
		WHERE session_id = ? AND time_created >= ? AND type IN ('assistant', 'compaction') ORDER BY seq`
	// gapQuery finds the most events between two rows, or after the last, that no response accounts for.
	gapQuery = `
		SELECT coalesce(max(gap), 0) FROM (
			SELECT type, lag(type, 1, '') OVER inorder AS previous, seq - lag(seq, 1, 0) OVER inorder AS gap
			FROM (SELECT type, seq FROM session_message WHERE session_id = ?1
				UNION ALL SELECT 'end', seq FROM event_sequence WHERE aggregate_id = ?1)
			WINDOW inorder AS (ORDER BY seq))
		WHERE type = 'user' OR previous NOT IN ('assistant', 'compaction')`
)

// leastUndo is how many events it takes, at the least, to have a prompt answered and then undo that.
const leastUndo = 9

// leastPrompt stands in for the smallest prompt of a session that has no request.
const leastPrompt = 4096

// readTotals accounts for what the totals of a session of version 2 hold beyond its rows. That is
// the request for its title, and any messages that an undo has deleted.
//
// Those messages must not be counted from here, since hmz may have stored them while they existed.
// So a remainder that may hold some makes the totals floors.
func (c *conversation) readTotals(ctx context.Context, sessions string) error {
	// An upgrade works the totals out anew, from the messages of version 1.
	if producer.HasAnyPrefix(c.session.version, "0.", "1.") {
		return nil
	}

	var rest model.Tokens
	var dollars float64
	err := c.db.Query(ctx, fmt.Sprintf(totalsQuery, sessions), c.session.id).
		Each(nil, &rest.Input, &rest.Output, &rest.Reasoning, &rest.CacheRead, &rest.CacheWrite, &dollars)
	if err != nil || rest.Total() == 0 {
		return err
	}

	var first emit.Request
	var smallest, created int64
	var kind, data string
	err = c.db.Query(ctx, spendQuery, c.session.id, c.session.created).Each(func() error {
		spent := rawjson.Parse(data)
		tokens := tokensOf(spent)
		tokens.Output += tokens.Reasoning
		rest = rest.Since(tokens)
		dollars -= spent.Get("cost").Float()
		if kind == "assistant" && tokens.Prompt() > 0 {
			smallest = min(cmp.Or(smallest, tokens.Prompt()), tokens.Prompt())
		}
		if first.Start == 0 {
			first = emit.Request{
				Start: timeOf(created), Model: spent.Get("model.id").Text(), Provider: spent.Get("model.providerID").Text(),
			}
		}
		return nil
	}, &kind, &created, &data)
	if err != nil || rest.Total() == 0 {
		return err
	}

	w := c.w.In(c.session.id)
	at := cmp.Or(first.Start, timeOf(c.session.created))
	// A deleted request had the agent's instructions and tools in its prompt, as all the others have.
	if rest.Prompt() >= cmp.Or(smallest, leastPrompt) && c.mayHaveUndone(ctx) {
		w.UnknownUsage(emit.Unknown{ID: "totals", At: at, What: "undone", Unrecorded: true})
		return nil
	}
	title := emit.Request{
		ID: emit.ID(c.session.id, "title"), Start: at, End: at, Purpose: "title",
		Usage: emit.ExclusiveUsage(rest), Cost: model.Dollars(max(dollars, 0)),
	}
	// The title's model is not recorded. Where opencode has no price either, the session's is the best guess.
	if title.Cost == 0 {
		title.Model = first.Model
		title.Provider = first.Provider
	}
	w.Request(title)
	return nil
}

// mayHaveUndone reports whether rows may be missing. Each is numbered by its event, so they leave a gap.
func (c *conversation) mayHaveUndone(ctx context.Context) bool {
	var gap int64
	err := c.db.Query(ctx, gapQuery, c.session.id).Each(nil, &gap)
	return err != nil || gap >= leastUndo
}
