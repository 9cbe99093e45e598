// Package snapshot reads an agent's SQLite database as it was at one moment.
package snapshot

import (
	"context"
	"database/sql"
	"time"

	"github.com/hmz/hmz/collector/internal/producer"
)

// A Snapshot is a read-only transaction.
type Snapshot struct {
	tx         *sql.Tx
	began      int64
	tables     map[string]bool
	statements map[string]*sql.Stmt
}

// Read calls read with a snapshot of a database.
func Read(ctx context.Context, path string, read func(*Snapshot) error) error {
	s := &Snapshot{began: time.Now().UnixMilli(), tables: map[string]bool{}, statements: map[string]*sql.Stmt{}}
	db, err := producer.OpenDatabase(path)
	if err != nil {
		return err
	}
	defer db.Close()
	s.tx, err = db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = s.tx.Rollback() }() // It wrote nothing.

	var table string
	err = s.Query(ctx, `SELECT name FROM sqlite_master WHERE type = 'table'`).Each(func() error {
		s.tables[table] = true
		return nil
	}, &table)
	if err != nil {
		return err
	}
	return read(s)
}

// Has reports whether the database has all of the tables.
func (s *Snapshot) Has(tables ...string) bool {
	for _, table := range tables {
		if !s.tables[table] {
			return false
		}
	}
	return true
}

// Columns are those that a table has in this version of its program.
type Columns map[string]bool

// Columns lists the columns of a table.
func (s *Snapshot) Columns(ctx context.Context, table string) (Columns, error) {
	columns := Columns{}
	var name string
	err := s.Query(ctx, `SELECT name FROM pragma_table_info(?)`, table).Each(func() error {
		columns[name] = true
		return nil
	}, &name)
	return columns, err
}

// Or is an SQL expression for a column, or for a fallback where the column is null or missing.
func (c Columns) Or(column, fallback string) string {
	if !c[column] {
		return fallback
	}
	return "coalesce(" + column + ", " + fallback + ")"
}

// lateCommit is how many milliseconds after the time that it records a row may become visible.
const lateCommit = 5_000

// Checkpoint is where the next read begins, after one that began at since and whose latest row was
// written at newest. All three are Unix milliseconds.
func (s *Snapshot) Checkpoint(since, newest int64) int64 {
	return max(since, min(newest, s.began)-lateCommit)
}

// Rows are the result of a query. They must be given to Each.
type Rows struct {
	rows *sql.Rows
	err  error
}

// Query runs a query. The same one must not be run again until its rows have been read.
func (s *Snapshot) Query(ctx context.Context, query string, values ...any) Rows {
	statement := s.statements[query]
	if statement == nil {
		var err error
		statement, err = s.tx.PrepareContext(ctx, query) //nolint:sqlclosecheck // It ends with the transaction.
		if err != nil {
			return Rows{err: err}
		}
		s.statements[query] = statement
	}
	rows, err := statement.QueryContext(ctx, values...) //nolint:rowserrcheck,sqlclosecheck // Each does both.
	return Rows{rows, err}
}

// Each scans every row into fields, and calls read if that is not nil.
func (r Rows) Each(read func() error, fields ...any) error {
	if r.err != nil {
		return r.err
	}
	defer r.rows.Close()
	for r.rows.Next() {
		err := r.rows.Scan(fields...)
		if err == nil && read != nil {
			err = read()
		}
		if err != nil {
			return err
		}
	}
	return r.rows.Err()
}
