package producer

import (
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // The driver.
)

// OpenDatabase opens an agent's SQLite database so that nothing is written to it or beside it.
func OpenDatabase(path string) (*sql.DB, error) {
	address := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=ro&_pragma=busy_timeout(5000)",
	}
	if _, err := os.Stat(path + "-wal"); errors.Is(err, fs.ErrNotExist) {
		address.RawQuery += "&immutable=1" // Else SQLite would make a log.
	}
	return sql.Open("sqlite", address.String())
}
