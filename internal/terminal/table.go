package terminal

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A table lines up cells. Its first columns are text, and the rest numbers.
type table struct {
	texts int
	rows  [][]string
}

func (t *table) add(cells ...string) {
	for i := range cells {
		cells[i] = Clean(cells[i])
	}
	t.rows = append(t.rows, cells)
}

func (t *table) write(w io.Writer) error {
	var widths []int
	for _, row := range t.rows {
		widths = append(widths, make([]int, max(len(row)-len(widths), 0))...)
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range t.rows {
		line := ""
		for i, cell := range row {
			if gap := strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)); i < t.texts {
				line += cell + gap + "  "
			} else {
				line += gap + cell + "  "
			}
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}
