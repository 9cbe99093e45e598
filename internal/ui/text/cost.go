package text

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/model"
)

var tokenHeaders = []string{"INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE"}

func tokenCells(t model.Tokens, number func(int64) string) []string {
	return []string{number(t.Input), number(t.Output), number(t.CacheRead), number(t.CacheWrite)}
}

// Cost prints the requests, if the report has them, and then its rows.
func Cost(w io.Writer, c *report.Cost) error {
	s := ScreenOf(w)
	return s.unbounded().Print(w, s.Cost(c))
}

// unbounded is for tables that must lose no name or id, though they may wrap.
func (s Screen) unbounded() Screen {
	s.Width = 0
	return s
}

// Cost is the tables of a cost report. Counts are exact unless rounding them makes the rows fit.
func (s Screen) Cost(c *report.Cost) []Line {
	if len(c.Rows) == 0 && c.TotalRows == 0 {
		return nil
	}
	oneRow := [][]string{tokenHeaders}
	twoRows := [][]string{{"", "", "CACHE", "CACHE"}, {"INPUT", "OUTPUT", "READ", "WRITE"}}
	g := s.costs(c, oneRow, humanize.Comma)
	for _, number := range []func(int64) string{humanize.Comma, format.Compact} {
		if narrower := s.costs(c, twoRows, number); !g.fits(s.Width) && narrower.fits(s.Width) {
			g = narrower
		}
	}
	isWider := func(line Line) bool { return line.Width() > s.Width }
	if s.Width > 0 && slices.ContainsFunc(s.untruncated(g), isWider) {
		g = s.costs(c, twoRows, format.Compact)
	}
	return Paragraphs(s.requests(c.Requests), s.untruncated(g))
}

func (s Screen) costs(c *report.Cost, headers [][]string, number func(int64) string) *Grid {
	g := &Grid{Texts: len(c.By)}
	if len(headers) > 1 {
		g.Add(Faint.Cells(append(make([]string, len(c.By)+1), headers[0]...)...)...)
	}
	header := strings.Fields(strings.ToUpper(strings.Join(c.By, " ")))
	header = slices.Concat(header, []string{"REQUESTS"}, headers[len(headers)-1], []string{"HIT", "COST"})
	g.Add(Faint.Cells(header...)...)
	add := func(style Style, keys []string, spent *report.Spending) {
		row := slices.Concat(keys, []string{humanize.Comma(spent.Requests)}, tokenCells(spent.Tokens, number))
		row = append(row, fmt.Sprintf("%.0f%%", 100*spent.CacheHitRate), format.Dollars(spent.Cost, spent.IsFloor))
		g.Add(style.Cells(row...)...)
	}
	for _, row := range c.Rows {
		var keys []string
		for _, name := range c.By {
			keys = append(keys, cmp.Or(s.Tilde(row.Keys[name]), "-"))
		}
		add(Plain, keys, &row.Spending)
	}
	add(Bold, append([]string{"total"}, make([]string, len(c.By)-1)...), &c.Totals)
	return g
}

func (s Screen) requests(list []report.Request) []Line {
	if list == nil {
		return nil
	}
	g := Grid{Texts: 7}
	header := []string{"TIME", "AGENT", "REQUEST", "MODEL", "SEEN IN", "PRICE ROW", "TIER"}
	g.Add(Faint.Cells(slices.Concat(header, tokenHeaders, []string{"COST"})...)...)
	for _, r := range list {
		at := r.At.In(s.Now.Location()).Format(time.DateTime)
		sources := strings.Join(r.Sources, "+")
		row := []string{at, r.Agent, r.ID, r.Model, sources, cmp.Or(r.PriceRow, "-"), billedAs(&r)}
		row = append(row, tokenCells(r.Tokens, humanize.Comma)...)
		row = append(row, format.Dollars(r.Cost, false))
		g.Add(Plain.Cells(row...)...)
	}
	return s.untruncated(&g)
}

// billedAs is a request's tier, and whatever else changes its price.
func billedAs(r *report.Request) string {
	parts := []string{r.Tier}
	if r.USOnly {
		parts = append(parts, "US only")
	}
	if r.Tokens.CacheWrite1h > 0 {
		parts = append(parts, humanize.Comma(r.Tokens.CacheWrite1h)+" cached for 1h")
	}
	if r.WebSearches == 1 {
		parts = append(parts, "1 web search")
	} else if r.WebSearches > 1 {
		parts = append(parts, humanize.Comma(r.WebSearches)+" web searches")
	}
	if r.Fees > 0 {
		parts = append(parts, format.Dollars(&r.Fees, false)+" in fees")
	}
	if r.IsSum {
		parts = append(parts, "a sum of requests")
	}
	return strings.Join(parts, ", ")
}
