package sniff

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// maxRows is how many of a table's rows are looked at, from each end.
const maxRows = 200

// A Table holds usage.
type Table struct {
	Name        string
	First, Last model.Time // Of its rows with usage. Zero if they do not say.
}

// Tables lists the tables of an SQLite database that hold usage, but for the known ones.
//
// It selects only columns that are named like counts of tokens, times or JSON documents, and
// nothing from a table that is named like, or has a column named like, one of credentials.
func Tables(ctx context.Context, path string, known []string) ([]Table, error) {
	db, err := producer.OpenDatabase(path)
	if err != nil {
		return nil, err
	}
	defer db.Close()

	candidates, err := candidatesIn(ctx, db, known)
	if err != nil {
		return nil, err
	}
	var tables []Table
	for _, c := range candidates {
		last, found, err := c.findUsage(ctx, db, "DESC")
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		first, _, err := c.findUsage(ctx, db, "ASC")
		if err != nil {
			return nil, err
		}
		tables = append(tables, Table{Name: c.name, First: min(first, last), Last: max(first, last)})
	}
	return tables, nil
}

// A candidate is a table, with the columns that are worth a look.
type candidate struct {
	name       string
	hasRowID   bool
	hasSecrets bool
	columns    []string
}

const columnsQuery = `
	SELECT t.name, NOT t.wr, c.name
	FROM pragma_table_list t JOIN pragma_table_info(t.name) c
	WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY t.name, c.cid`

func candidatesIn(ctx context.Context, db *sql.DB, known []string) ([]*candidate, error) {
	rows, err := db.QueryContext(ctx, columnsQuery)
	if err != nil {
		return nil, err
	}
	defer rows.Close()

	var candidates []*candidate
	for rows.Next() {
		var table candidate
		var column string
		if err := rows.Scan(&table.name, &table.hasRowID, &column); err != nil {
			return nil, err
		}
		if len(candidates) == 0 || candidates[len(candidates)-1].name != table.name {
			table.hasSecrets = meaningOf(table.name)&secret != 0
			candidates = append(candidates, &table)
		}
		candidates[len(candidates)-1].add(column)
	}

	isPassedOver := func(c *candidate) bool {
		return c.hasSecrets || len(c.columns) == 0 || slices.Contains(known, c.name)
	}
	return slices.DeleteFunc(candidates, isPassedOver), rows.Err()
}

func (c *candidate) add(column string) {
	m := meaningOf(column)
	isToken := strings.HasSuffix(strings.ToLower(column), "token")
	switch {
	case m&secret != 0 || isToken:
		c.hasSecrets = true
	case m&(tokens|usage|moment|document) != 0 || isCount(c.name, column):
		c.columns = append(c.columns, column)
	}
}

// findUsage looks for the first row with usage from one end of the table, and returns its time.
func (c *candidate) findUsage(ctx context.Context, db *sql.DB, order string) (at model.Time, found bool, err error) {
	values := make([]string, len(c.columns))
	targets := make([]any, len(c.columns))
	selected := make([]string, len(c.columns))
	for i, column := range c.columns {
		targets[i] = &values[i]
		selected[i] = fmt.Sprintf("coalesce(CAST(%s AS TEXT), '')", quoted(column))
	}
	query := fmt.Sprintf("SELECT %s FROM %s", strings.Join(selected, ", "), quoted(c.name))
	if c.hasRowID {
		query += " ORDER BY rowid " + order
	}

	rows, err := db.QueryContext(ctx, query+" LIMIT ?", maxRows)
	if err != nil {
		return 0, false, err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return 0, false, err
		}
		at, found := c.examine(values)
		if found && !c.hasRowID {
			return 0, true, nil // It is not known to be the first or the last.
		} else if found {
			return at, true, nil
		}
	}
	return 0, false, rows.Err()
}

// examine reports whether a row holds usage, and the latest time that it names.
func (c *candidate) examine(row []string) (at model.Time, found bool) {
	for i, column := range c.columns {
		value := rawjson.Parse(row[i])
		_, err := rawjson.Check(row[i])
		switch {
		case err != nil:
		case value.IsNumber():
			found = found || isCount(c.name, column) && value.Float() > 0
		default:
			found = found || hasUsage(column, value, 0)
		}

		stated := cmp.Or(producer.ParseTime(row[i]), producer.Time(value))
		if meaningOf(column)&moment != 0 && isPlausible(stated) {
			at = max(at, stated)
		}
	}
	return at, found
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
