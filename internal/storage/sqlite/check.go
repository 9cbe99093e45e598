package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/hmz/hmz/internal/storage"
)

// Check implements storage.Store. It also has SQLite check its pages and indexes.
func (s *Store) Check(ctx context.Context) (storage.Checked, error) {
	faults, err := s.integrityFaults(ctx)
	if IsDamaged(err) {
		faults = append(faults, err.Error())
	} else if err != nil {
		return storage.Checked{}, err
	}

	checked, err := s.checkBlocks(ctx)
	checked.Faults = faults
	if len(faults) > 0 && ctx.Err() == nil {
		return checked, nil // They explain whatever ended the reading.
	}
	return checked, err
}

// checkBlocks also reads format 1, since a backup does not migrate the store.
func (s *Store) checkBlocks(ctx context.Context) (storage.Checked, error) {
	found, err := s.storedFormat(ctx)
	if err != nil {
		return storage.Checked{}, err
	}
	columns := blockColumns
	if found == 1 {
		columns = "id, stream, last, heads, bodies, ''"
	}
	var checker storage.Checker
	err = s.read(ctx, "SELECT "+columns+" FROM blocks", nil, func(rows *sql.Rows) error {
		_, b, err := scanBlock(rows.Scan)
		if err != nil {
			return err
		}
		checker.Add(b)
		return ctx.Err()
	})
	return checker.Checked(), err
}

// integrityFaults returns the first few.
func (s *Store) integrityFaults(ctx context.Context) (faults []string, err error) {
	rows, err := s.db.QueryContext(ctx, "PRAGMA integrity_check(3)")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return faults, err
		}
		if text != "ok" {
			text = strings.TrimPrefix(text, "*** in database main ***\n")
			faults = append(faults, strings.Split(text, "\n")...)
		}
	}
	return faults, rows.Err()
}

// IsDamaged reports whether a store failed because its file is not as SQLite wrote it.
func IsDamaged(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code()&0xff == sqlite3.SQLITE_CORRUPT || failure.Code() == sqlite3.SQLITE_NOTADB)
}
