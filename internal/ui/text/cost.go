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

var tokenHeads = []string{"INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE"}

func tokenCells(t model.Tokens, number func(int64) string) []string {
	return []string{number(t.Input), number(t.Output), number(t.CacheRead), number(t.CacheWrite)}
}

// Cost prints the requests, if the reading has them, and then its rows.
func Cost(w io.Writer, c *report.Cost) error {
	s := ScreenOf(w)
	return s.uncut().Print(w, s.Cost(c))
}

// uncut is for tables that must lose no name or id, though they may wrap.
func (s Screen) uncut() Screen {
	s.Width = 0
	return s
}

// Cost is the tables of a cost reading. Counts are exact unless rounding them makes the rows fit.
func (s Screen) Cost(c *report.Cost) []Line {
	if len(c.Rows) == 0 {
		return nil
	}
	oneRow := [][]string{tokenHeads}
	twoRows := [][]string{{"", "", "CACHE", "CACHE"}, {"INPUT", "OUTPUT", "READ", "WRITE"}}
	g := s.costs(c, oneRow, humanize.Comma)
	for _, number := range []func(int64) string{humanize.Comma, format.Compact} {
		if narrower := s.costs(c, twoRows, number); !g.fits(s.Width) && narrower.fits(s.Width) {
			g = narrower
		}
	}
	return Paragraphs(s.requests(c.Requests), s.whole(g))
}

func (s Screen) costs(c *report.Cost, heads [][]string, number func(int64) string) *Grid {
	g := &Grid{Texts: len(c.By)}
	if len(heads) > 1 {
		g.Add(Faint.Cells(append(make([]string, len(c.By)+1), heads[0]...)...)...)
	}
	g.Add(Faint.Cells(slices.Concat(strings.Fields(strings.ToUpper(strings.Join(c.By, " "))), []string{"REQUESTS"}, heads[len(heads)-1], []string{"HIT", "COST"})...)...)
	add := func(style Style, keys []string, spent *report.Spending) {
		g.Add(style.Cells(slices.Concat(keys, []string{humanize.Comma(spent.Requests)}, tokenCells(spent.Tokens, number),
			[]string{fmt.Sprintf("%.0f%%", 100*spent.CacheHitRate), format.Dollars(spent.Cost, spent.IsFloor)})...)...)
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
	g.Add(Faint.Cells(slices.Concat([]string{"TIME", "AGENT", "REQUEST", "MODEL", "SEEN IN", "PRICE ROW", "TIER"}, tokenHeads, []string{"COST"})...)...)
	for _, r := range list {
		at := r.At.In(s.Now.Location()).Format(time.DateTime)
		g.Add(Plain.Cells(slices.Concat(
			[]string{at, r.Agent, r.ID, r.Model, strings.Join(r.Sources, "+"), cmp.Or(r.PriceRow, "-"), cmp.Or(r.Tier, "-")},
			tokenCells(r.Tokens, humanize.Comma), []string{format.Dollars(r.Cost, false)})...)...)
	}
	return s.whole(&g)
}
