package opencode

import (
	"strconv"

	"github.com/hmz/hmz/collector/internal/emit"
)

// ReadRows reads the data of a message and then of its parts, without a database.
func ReadRows(w emit.Writer, created int64, rows []string) {
	s := scan{w: w}
	m := message{Value: s.parse(rows[0]), w: w.In("s"), id: "m", session: "s", created: created}
	for i, row := range rows[1:] {
		m.parts = append(m.parts, part{Value: s.parse(row), id: "p" + strconv.Itoa(i), created: created + 1000, changed: true})
	}
	m.read()
}
