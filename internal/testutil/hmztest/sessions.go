package hmztest

import (
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/api/wire"
)

// Sessions asks for what Query selects.
func (m *Machine) Sessions(pairs ...string) *report.Sessions {
	m.t.Helper()
	return ask(m, wire.Sessions, m.Service.Sessions, pairs)
}
