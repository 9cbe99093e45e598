package copilot

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

const databaseName = "session-store.db"

// usageTable has a row for each request of every session, with no ID of the request.
var usageTable = &producer.Source{
	Name:    "Copilot CLI usage",
	Version: 1,
	Roots: func(home producer.Home) []producer.Root {
		return []producer.Root{{
			Folder: homeOf(home),
			Wants:  func(path string, isFolder bool) bool { return !isFolder && path == databaseName },
		}}
	},
	ReadDatabase: readTable,
	Tables:       []string{"assistant_usage_events", "sessions", "turns", "checkpoints"},
}

const (
	tableQuery = `SELECT count(*) FROM sqlite_master WHERE type = 'table' AND name = 'assistant_usage_events'`
	// The columns differ between versions.
	rowsQuery = `
		SELECT u.*, s.cwd, strftime('%Y-%m-%dT%H:%M:%fZ', u.created_at) AS ended
		FROM assistant_usage_events u LEFT JOIN sessions s ON s.id = u.session_id`
	// IDs that are all below the checkpoint are those of a new database.
	newRowsQuery     = rowsQuery + ` WHERE u.id > iif((SELECT max(id) FROM assistant_usage_events) < ?1, 0, ?1) ORDER BY u.id`
	sessionRowsQuery = rowsQuery + ` WHERE u.session_id = ? AND unixepoch(u.created_at) >= ? ORDER BY u.id`
)

// readTable reads the rows after the one whose ID is the checkpoint.
func readTable(ctx context.Context, path string, last int64, w emit.Writer, rowDone func() error) (int64, error) {
	db, err := producer.OpenDatabase(path)
	if err != nil {
		return 0, err
	}
	defer db.Close()

	var tables int
	if err := db.QueryRowContext(ctx, tableQuery).Scan(&tables); err != nil {
		return 0, err
	}
	if tables == 0 {
		return 0, producer.ErrForeign
	}

	described := map[string]bool{}
	err = eachRow(ctx, db, func(row rawjson.Value) error {
		session := row.Get("session_id").Text()
		if !described[session] {
			described[session] = true
			w.SessionHint(emit.Session{ID: session, Labels: model.Labels{CLI: cli, Workspace: row.Get("cwd").Text()}})
		}
		w.In(session).FromLedger().Request(requestInRow(row))
		last = row.Get("id").Int()
		return rowDone()
	}, newRowsQuery, last)
	return last, err
}

func eachRow(ctx context.Context, db *sql.DB, read func(rawjson.Value) error, query string, arguments ...any) error {
	rows, err := db.QueryContext(ctx, query, arguments...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		row, err := scanRow(rows)
		if err != nil {
			return err
		}
		if err := read(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

// scanRow returns a row as an object with a key for each column.
func scanRow(rows *sql.Rows) (rawjson.Value, error) {
	columns, err := rows.Columns()
	if err != nil {
		return rawjson.Value{}, err
	}
	row := make(map[string]any, len(columns))
	values := make([]any, len(columns))
	for i, column := range columns {
		values[i] = new(any)
		row[column] = values[i]
	}
	if err := rows.Scan(values...); err != nil {
		return rawjson.Value{}, err
	}
	text, err := json.Marshal(row)
	return rawjson.Parse(string(text)), err
}

func requestInRow(row rawjson.Value) emit.Request {
	end := producer.Time(row.Get("ended"))
	cost := costOf(row.Get("total_nano_aiu").Float())
	return emit.Request{
		ID:         emit.ID(row.Get("session_id").Text(), "row", row.Get("id").String(), emit.TimeID(end)),
		LocalID:    true,
		Start:      end.Add(-producer.Milliseconds(row.Get("duration_ms"))),
		End:        end,
		FirstToken: producer.Milliseconds(row.Get("time_to_first_token_ms")),
		Model:      row.Get("model").Text(),
		Provider:   sellerIf(cost > 0 || row.Get("request_multiplier").Float() > 0),
		Effort:     row.Get("reasoning_effort").Text(),
		Purpose:    purposeOf(row.Get("initiator").Text()),
		Cost:       cost,
		Usage:      emit.InclusiveUsage(tokensInRow(row)),
	}
}

func tokensInRow(row rawjson.Value) model.Tokens {
	return model.Tokens{
		Input:      row.Get("input_tokens").Int(),
		Output:     row.Get("output_tokens").Int(),
		CacheRead:  row.Get("cache_read_tokens").Int(),
		CacheWrite: row.Get("cache_write_tokens").Int(),
		Reasoning:  row.Get("reasoning_tokens").Int(),
	}
}

// rowSlack is how far a row's time may be from that of its message. Early versions date rows to the second.
const rowSlack = 5 * time.Second

// A row is a request in the usage table.
type row struct {
	emit.Request
	tokens     model.Tokens
	bySubagent bool
}

// rowsSince lists a session's rows from about some time on. A table that cannot be read has none.
func rowsSince(path, session string, at model.Time) (rows []row) {
	db, err := producer.OpenDatabase(path)
	if err != nil {
		return nil
	}
	defer db.Close()
	_ = eachRow(context.Background(), db, func(value rawjson.Value) error { // Its own source reports the fault.
		rows = append(rows, row{requestInRow(value), tokensInRow(value), value.Get("agent_id").Text() != ""})
		return nil
	}, sessionRowsQuery, session, at.Add(-rowSlack).UTC().Unix())
	return rows
}
