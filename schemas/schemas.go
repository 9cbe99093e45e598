// Package schemas holds what others may rely on: the names of the attributes
// that agents emit, the JSON Schemas of hmz's outputs, and the stores' SQL.
package schemas

import (
	"embed"
	"fmt"
	"io/fs"
)

// Files holds json/<report>.json, and the migration to each format of each
// store, in sqlite and clickhouse.
//
//go:embed json clickhouse sqlite
var Files embed.FS

// Migration returns the SQL that takes a store, "sqlite" or "clickhouse", to a format from the one
// before: <format>.sql, and then each <format>_<part>.sql in the order of their names.
func Migration(store string, format int) (string, error) {
	parts, err := fs.Glob(Files, fmt.Sprintf("%s/%d_*.sql", store, format))
	if err != nil {
		return "", err
	}
	var script []byte
	for _, name := range append([]string{fmt.Sprintf("%s/%d.sql", store, format)}, parts...) {
		text, err := Files.ReadFile(name)
		if err != nil {
			return "", err
		}
		script = append(script, text...)
	}
	return string(script), nil
}
