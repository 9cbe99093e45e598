package text

import "slices"

// A Grid lines up cells. Its first Texts columns are text, and the rest are
// numbers. A column that is empty takes no room.
type Grid struct {
	Texts int
	rows  [][]Line
}

// Add adds a row.
func (g *Grid) Add(cells ...Line) { g.rows = append(g.rows, cells) }

// Cells gives several texts one style.
func (s Style) Cells(texts ...string) []Line {
	cells := make([]Line, len(texts))
	for i, text := range texts {
		cells[i] = s.Of(text)
	}
	return cells
}

const (
	gap = 2
	// narrowest is how far a column of text may be truncated.
	narrowest = 12
)

func (g *Grid) widths() (widths []int, total int) {
	for _, row := range g.rows {
		widths = append(widths, make([]int, max(len(row)-len(widths), 0))...)
		for i, cell := range row {
			widths[i] = max(widths[i], cell.Width())
		}
	}
	for _, width := range widths {
		if width > 0 {
			total += width + gap
		}
	}
	return widths, total - gap
}

func (g *Grid) fits(width int) bool {
	_, total := g.widths()
	return width == 0 || total <= width
}

// Lines truncates the widest texts, and never a number, to fit a width that is not zero.
func (g *Grid) Lines(width int) []Line {
	widths, total := g.widths()
	texts := widths[:min(g.Texts, len(widths))]
	for width > 0 && total > width && len(texts) > 0 {
		widest := slices.Max(texts)
		if widest <= narrowest {
			break
		}
		texts[slices.Index(texts, widest)]--
		total--
	}

	lines := make([]Line, len(g.rows))
	for r, row := range g.rows {
		padding := 0 // Written only before a cell, so that no line ends in spaces.
		for i, cell := range row {
			if widths[i] == 0 {
				continue
			}
			cell = cell.Cut(widths[i])
			spare := widths[i] - cell.Width()
			if i >= g.Texts {
				padding += spare
				spare = 0
			}
			if len(cell) > 0 {
				lines[r] = slices.Concat(lines[r], Spaces(padding), cell)
				padding = 0
			}
			padding += spare + gap
		}
	}
	return lines
}

// untruncated lays out a grid in full. Where the rows are too wide, each has its texts on
// lines of their own, and its numbers lined up below them.
func (s Screen) untruncated(g *Grid) (lines []Line) {
	if g.fits(s.Width) {
		return g.Lines(0)
	}
	var numbers Grid
	for _, row := range g.rows {
		numbers.Add(row[g.Texts:]...)
	}
	for i, line := range numbers.Lines(0) {
		lines = append(lines, s.fill("  ", g.rows[i][:g.Texts])...)
		lines = append(lines, slices.Concat(Spaces(2*gap), line))
	}
	return lines
}

// under is a grid, indented below a title. Without rows it is nothing.
func (s Screen) under(title Line, g *Grid) []Line {
	if len(g.rows) == 0 {
		return nil
	}
	lines := []Line{title}
	for _, line := range g.Lines(s.less(gap)) {
		lines = append(lines, slices.Concat(Spaces(gap), line))
	}
	return lines
}

// less is the width that is left beside some columns.
func (s Screen) less(columns int) int {
	if s.Width == 0 {
		return 0
	}
	return max(s.Width-columns, 1)
}
