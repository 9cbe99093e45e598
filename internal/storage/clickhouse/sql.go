package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/hmz/hmz/internal/storage"
)

// maxIDs fit in ClickHouse's default limit on the size of a query.
const maxIDs = 10000

// errStop ends a read early without failing it.
var errStop = errors.New("stop")

// qualify puts the store's database in place of hmz. No text that quote wrote has a dot.
func (s *Store) qualify(statement string) string {
	return strings.ReplaceAll(statement, " hmz.", " `"+s.database+"`.")
}

// quote writes a literal in which all but letters and digits are escaped.
func quote(text string) string {
	literal := []byte{'\''}
	for _, c := range []byte(text) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' {
			literal = append(literal, c)
		} else {
			literal = fmt.Appendf(literal, `\x%02x`, c)
		}
	}
	return string(literal) + "'"
}

func join[T any](values []T, write func(T) string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = write(value)
	}
	return strings.Join(texts, ",")
}

func idList(ids []storage.ID) string {
	return join(ids, func(id storage.ID) string { return strconv.FormatInt(int64(id), 10) })
}

func (s *Store) exec(ctx context.Context, statement string) error {
	return s.conn.Exec(ctx, s.qualify(statement))
}

// read calls each for every row of a query.
func (s *Store) read(ctx context.Context, query string, each func(driver.Rows) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if len(s.reading) > 0 {
		ctx = clickhouse.Context(ctx, clickhouse.WithSettings(maps.Clone(s.reading)))
	}
	rows, err := s.conn.Query(ctx, s.qualify(query))
	if err != nil {
		return err
	}

	for err == nil && rows.Next() {
		err = each(rows)
	}
	if err != nil {
		cancel() // Closing would read the rest.
		_ = rows.Close()
	} else {
		err = rows.Close()
	}
	if err == nil {
		err = errors.Join(rows.Err(), ctx.Err())
	}
	if errors.Is(err, errStop) {
		return nil
	}
	return err
}

// readRow scans a query's only row. If there is no row, it leaves into unchanged.
func (s *Store) readRow(ctx context.Context, query string, into ...any) error {
	return s.read(ctx, query, func(rows driver.Rows) error { return rows.Scan(into...) })
}

// readByIDs is read for a query whose %s stands for a list of ids, of any length.
func (s *Store) readByIDs(ctx context.Context, query string, ids []storage.ID, each func(driver.Rows) error) error {
	for some := range slices.Chunk(ids, maxIDs) {
		if err := s.read(ctx, fmt.Sprintf(query, idList(some)), each); err != nil {
			return err
		}
	}
	return nil
}

// insert stores rows in one batch. Giving the columns' types saves asking for them.
func (s *Store) insert(ctx context.Context, table, columns string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	var typed []clickhouse.ColumnNameAndType
	for column := range strings.SplitSeq(columns, ", ") {
		name, kind, _ := strings.Cut(column, " ")
		typed = append(typed, clickhouse.ColumnNameAndType{Name: name, Type: kind})
	}

	names := join(typed, func(c clickhouse.ColumnNameAndType) string { return c.Name })
	ctx = clickhouse.Context(ctx,
		clickhouse.WithColumnNamesAndTypes(typed),
		clickhouse.WithSettings(maps.Clone(s.writing)))
	batch, err := s.conn.PrepareBatch(ctx, s.qualify("INSERT INTO hmz."+table+" ("+names+")"))
	if err != nil {
		return err
	}
	defer batch.Close()

	for _, row := range rows {
		if err := batch.Append(row...); err != nil {
			return err
		}
	}
	return batch.Send()
}
