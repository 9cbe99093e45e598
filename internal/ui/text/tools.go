package text

import (
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
)

// Tools prints a line for each tool, and for each MCP server.
func Tools(w io.Writer, tools *report.Tools) error {
	if len(tools.Tools) == 0 {
		return nil
	}
	s := ScreenOf(w)
	figures := []string{"CALLS", "FAILED", "TIME", "P50", "P95", "OUTPUT", "CARRIED"}
	g := Grid{Texts: 1}
	g.Add(Faint.Cells(append([]string{"TOOL"}, figures...)...)...)
	for _, tool := range tools.Tools {
		g.Add(toolCells(Plain, tool.Name, &tool.ToolUse)...)
	}
	g.Add(toolCells(Bold, "total", &tools.Total)...)
	if len(tools.Servers) > 0 {
		g.Add(make([]Line, len(figures)+1)...)
		g.Add(Faint.Cells(append([]string{"MCP SERVER"}, figures...)...)...)
	}
	for _, server := range tools.Servers {
		g.Add(toolCells(Plain, server.Name, &server.ToolUse)...)
	}
	footnote := fmt.Sprintf("Carried is an estimate of what results cost in later prompts: %s of %s.",
		format.Dollars(&tools.Total.CarriedCost, tools.Total.CarriedIsFloor),
		format.Dollars(&tools.Cost, tools.IsFloor))
	return s.Print(w, Paragraphs(s.untruncated(&g), s.Wrap(nil, Faint, footnote)))
}

func toolCells(style Style, name string, use *report.ToolUse) []Line {
	failed := style.Of("0")
	if use.Errors > 0 {
		failed = Red.Of(fmt.Sprintf("%s (%.0f%%)", humanize.Comma(use.Errors), 100*float64(use.Errors)/float64(use.Calls)))
	}
	size := humanize.Bytes(uint64(use.OutputBytes))
	if use.UnsizedCalls > 0 {
		size = "≥" + size
		if use.OutputBytes == 0 {
			size = "unknown"
		}
	}
	return slices.Concat(
		style.Cells(name, humanize.Comma(use.Calls)),
		[]Line{failed},
		style.Cells(use.Seconds.String(), use.P50.String(), use.P95.String(), size),
		style.Cells(format.Dollars(&use.CarriedCost, use.CarriedIsFloor)),
	)
}
