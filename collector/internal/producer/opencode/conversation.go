package opencode

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// Version 2 keeps a session as numbered rows of session_message. A row of type idle ends each
// stretch of work, and nothing before it bears on what follows.
const (
	// changedQuery lists the sessions that have changed, each with the row after which to read.
	changedQuery = `
		SELECT s.id, s.time_created, %[2]s, coalesce((
			SELECT max(seq) FROM session_message
			WHERE session_id = s.id AND type = 'idle' AND seq < coalesce(changed.seq, 1e18)), -1)
		FROM %[1]s s LEFT JOIN (
			SELECT session_id, min(seq) AS seq FROM session_message NOT INDEXED WHERE time_updated >= ?1 GROUP BY session_id
		) changed ON changed.session_id = s.id
		WHERE (changed.seq IS NOT NULL OR s.time_updated >= ?1) AND %[3]s`
	// A fork begins with copies of its origin's rows, which keep their times.
	rowsQuery = `
		SELECT id, type, time_created, time_updated, %s, iif(time_updated >= ?4, data, '')
		FROM session_message m WHERE session_id = ?1 AND seq > ?2 AND time_created >= ?3 ORDER BY seq`
	// Version 1's own row says more than its copy, and the upgrade drops some messages that have usage.
	isMigrated = `EXISTS (SELECT 1 FROM message WHERE message.id = m.id)`
	// Before session_v2, a session that has messages of version 1 may repeat them under other ids.
	hasNoMessages = `NOT EXISTS (SELECT 1 FROM message WHERE message.session_id = s.id)`

	dataQuery    = `SELECT data FROM session_message WHERE id = ?`
	contentQuery = `SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal`
)

// A conversation follows the rows of one session of version 2.
type conversation struct {
	*scan
	session session

	turn     string // The one that is open.
	response string // The id of the latest response in that turn.
}

// A row is one of session_message.
type row struct {
	rawjson.Value
	w                emit.Writer // It discards what is said of a row that has not changed.
	id, kind         string
	created, updated int64
}

// conversations reads the rows of version 2, whose sessions are in a table.
func (s *scan) conversations(ctx context.Context, sessions string) error {
	columns, err := s.db.Columns(ctx, sessions)
	if err != nil {
		return err
	}
	messages, err := s.db.Columns(ctx, "session_message")
	if err != nil || !messages["seq"] && sessions == "session" { // Version 1 had begun the table, and left it unused.
		return err
	}
	selected := "true"
	if sessions == "session" && s.hasVersion1() {
		selected = hasNoMessages
	}

	var one session
	var after int64
	query := fmt.Sprintf(changedQuery, sessions, columns.Or("version", "''"), selected)
	return s.db.Query(ctx, query, s.since).Each(func() error {
		c := conversation{scan: s, session: one}
		err := c.readAfter(ctx, after)
		if err != nil || !columns["tokens_input"] {
			return err
		}
		return c.readTotals(ctx, sessions)
	}, &one.id, &one.created, &one.version, &after)
}

func (c *conversation) readAfter(ctx context.Context, seq int64) error {
	query := fmt.Sprintf(rowsQuery, "false")
	if c.hasVersion1() {
		query = fmt.Sprintf(rowsQuery, isMigrated)
	}

	var r row
	var migrated bool
	var data string
	return c.db.Query(ctx, query, c.session.id, seq, c.session.created, c.since).Each(func() error {
		c.newest = max(c.newest, r.updated)
		if migrated {
			return nil
		}
		if r.updated < c.since {
			r.w = emit.Writer{}
			r.Value = rawjson.Value{}
			return c.readRow(ctx, &r)
		}
		r.w = c.w.In(c.session.id)
		r.Value = c.parse(data)
		if err := c.readRow(ctx, &r); err != nil {
			return err
		}
		return c.rowDone()
	}, &r.id, &r.kind, &r.created, &r.updated, &migrated, &data)
}

func (c *conversation) readRow(ctx context.Context, r *row) error {
	switch r.kind {
	case "user":
		return c.prompt(ctx, r)
	case "synthetic":
		c.notice(r)
	case "assistant":
		c.response = r.id
		content, err := c.contentOf(ctx, r)
		if err != nil {
			return err
		}
		r.response(content, c.session.version)
	case "compaction":
		r.compaction()
	case "idle":
		c.idle(r)
	default:
		noteUnknown(r.w, r.id, r.kind, r.created, r.Value)
	}
	return nil
}

const subagentPreamble = "You are a subagent spawned by another session.\n"

func (c *conversation) prompt(ctx context.Context, r *row) error {
	text := strings.TrimPrefix(r.Get("text").Text(), subagentPreamble)
	steers, err := c.isBetweenSteps(ctx, r.created)
	if steers {
		r.w.LaterPrompt(r.id, timeOf(r.created), text)
	} else {
		c.turn = r.id
		c.response = ""
		r.w.Turn(emit.Turn{ID: r.id, Start: timeOf(r.created), Prompt: text})
	}
	return err
}

// stepGap is the longest time, in milliseconds, between a step and a prompt that was waiting for its end.
const stepGap = 10_000

// isBetweenSteps reports whether the agent was about to go on with its turn at a moment.
func (c *conversation) isBetweenSteps(ctx context.Context, at int64) (bool, error) {
	if c.turn == "" || c.response == "" {
		return false, nil
	}
	var data string
	err := c.db.Query(ctx, dataQuery, c.response).Each(nil, &data)
	latest := c.parse(data)
	return latest.Get("finish").Is("tool-calls") && at-latest.Get("time.completed").Int() < stepGap, err
}

// notice reads what opencode tells the model in the user's name. That may wake an idle agent.
func (c *conversation) notice(r *row) {
	if c.turn == "" {
		c.turn = r.id
		title := r.Get("description").Text()
		r.w.Turn(emit.Turn{ID: r.id, Start: timeOf(r.created), Prompt: r.Get("text").Text(), Title: &title, Provisional: true})
	}

	details := r.Get("metadata")
	child := details.Get("childID").Text()
	task := cmp.Or(child, details.Get("shellID").Text())
	status := emit.Status(details.Get("state").Text())
	if details.Get("exit").Int() != 0 {
		status = model.StatusFailed
	}
	if task != "" && status != "" {
		r.w.TaskChange(emit.TaskChange{At: timeOf(r.created), Task: task, Status: status, Runs: child})
	}
}

var outcomes = map[string]string{"failed": model.StatusFailed, "interrupted": model.StatusInterrupted}

func (c *conversation) idle(r *row) {
	if c.turn != "" {
		r.w.EndTurn(c.turn, timeOf(r.created), outcomes[r.Get("outcome").Text()])
	}
	c.turn = ""
	c.response = ""
}

// contentOf lists the blocks of a response, which are either in its row or in session_part.
func (c *conversation) contentOf(ctx context.Context, r *row) ([]rawjson.Value, error) {
	content := r.Get("content").List()
	if len(content) > 0 || !r.Exists() || !c.db.Has("session_part") {
		return content, nil
	}
	var data string
	err := c.db.Query(ctx, contentQuery, r.id).Each(func() error {
		content = append(content, c.parse(data))
		return nil
	}, &data)
	return content, err
}
