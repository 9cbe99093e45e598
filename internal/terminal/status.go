package terminal

import (
	"io"

	"github.com/hmz/hmz/internal/reading"
)

// Status prints a line for each agent.
func Status(w io.Writer, s *reading.Status) error {
	t := table{texts: 3}
	for _, a := range s.Agents {
		t.add(a.Name, a.CLI+"/"+a.Model, string(a.State), Dollars(&a.Cost, a.IsFloor))
	}
	return t.write(w)
}
