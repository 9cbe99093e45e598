// Package schemas holds what others may rely on: the names of the attributes
// that agents emit, the JSON Schemas of hmz's outputs, and the stores' SQL.
package schemas

import "embed"

// Files holds json/<report>.json, and the migration to each format of each
// store: sqlite/<format>.sql and clickhouse/<format>.sql.
//
//go:embed json clickhouse sqlite
var Files embed.FS
