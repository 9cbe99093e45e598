// Package schemas holds what others may rely on: the names of the attributes
// that agents emit, the JSON Schemas of hmz's outputs, and the stores' SQL.
package schemas

import "embed"

// Files holds json/<reading>.json, and sqlite/<format>.sql, the migration to
// each format of the embedded store.
//
//go:embed sqlite
var Files embed.FS
