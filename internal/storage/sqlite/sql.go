package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
)

// errStop ends a read early without failing it.
var errStop = errors.New("stop")

// A pool is some connections, and the statements that have been prepared for them.
type pool struct {
	*sql.DB
	statements sync.Map // SQL to *sql.Stmt.
}

func (p *pool) prepared(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := p.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := p.PrepareContext(ctx, query)
	if err == nil {
		p.statements.Store(query, statement)
	}
	return statement, err
}

// read calls each for every row of a query.
func (s *Store) read(ctx context.Context, query string, args []any, each func(*sql.Rows) error) error {
	statement, err := s.db.prepared(ctx, query)
	if err != nil {
		return err
	}
	// A context that can end costs the driver a goroutine for each query.
	rows, err := statement.QueryContext(context.WithoutCancel(ctx), args...)
	if err != nil {
		return err
	}
	defer rows.Close()

	for rows.Next() {
		err := each(rows)
		if errors.Is(err, errStop) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(rows.Err(), ctx.Err())
}

// A writer runs the statements of one transaction until one of them fails.
type writer struct {
	tx      *sql.Tx
	prepare func(query string) (*sql.Stmt, error)
	bound   map[string]*sql.Stmt
	err     error
}

// write commits what do writes, or nothing. Once begun it is not cancelled.
func (s *Store) write(ctx context.Context, do func(*writer)) error {
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}

	ctx = context.WithoutCancel(ctx)
	if err := s.checkFiles(ctx); err != nil {
		return err
	}
	if s.isShortOfRoom() {
		do = s.ifItFits(do)
		defer s.saveRoom(ctx)
	}
	tx, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return err
	}

	w := writer{
		tx:      tx,
		bound:   map[string]*sql.Stmt{},
		prepare: func(query string) (*sql.Stmt, error) { return s.writes.prepared(ctx, query) },
	}
	do(&w)
	if w.err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already.
		return w.err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	return s.checkFiles(ctx)
}

// statement returns the query, prepared and bound to the transaction. The caller must check w.err.
func (w *writer) statement(query string) *sql.Stmt {
	if w.err == nil && w.bound[query] == nil {
		var shared *sql.Stmt
		shared, w.err = w.prepare(query)
		if w.err == nil {
			w.bound[query] = w.tx.Stmt(shared)
		}
	}
	return w.bound[query]
}

func (w *writer) exec(query string, args ...any) {
	statement := w.statement(query)
	if w.err == nil {
		_, w.err = statement.Exec(args...)
	}
}

// script runs statements that cannot be prepared ahead of the transaction.
func (w *writer) script(text string, args ...any) {
	if w.err == nil {
		_, w.err = w.tx.Exec(text, args...)
	}
}

func (w *writer) scan(query string, args []any, into ...any) {
	statement := w.statement(query)
	if w.err == nil {
		w.err = statement.QueryRow(args...).Scan(into...)
	}
}

// jsonList encodes numbers or strings for json_each.
func jsonList[T any](values []T) string {
	if len(values) == 0 {
		return "[]"
	}
	text, _ := json.Marshal(values) // Numbers and strings always encode.
	return string(text)
}

// inList is the SQL that tests for membership of the first argument, which jsonList made.
const inList = " IN (SELECT value FROM json_each(?1))"

// A blob keeps the driver's bytes, which a []byte would copy. This driver makes new ones for each value.
type blob []byte

// Scan implements sql.Scanner.
func (b *blob) Scan(value any) error {
	bytes, isBytes := value.([]byte)
	if !isBytes && value != nil {
		return fmt.Errorf("a %T is stored in place of bytes", value)
	}
	*b = bytes
	return nil
}
