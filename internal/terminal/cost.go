package terminal

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/reading"
)

var tokenHeads = []string{"INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE"}

func tokenCells(t fact.Tokens) []string {
	return []string{humanize.Comma(t.Input), humanize.Comma(t.Output), humanize.Comma(t.CacheRead), humanize.Comma(t.CacheWrite)}
}

func spendingCells(s *reading.Spending) []string {
	return slices.Concat([]string{humanize.Comma(s.Requests)}, tokenCells(s.Tokens), []string{fmt.Sprintf("%.0f%%", 100*s.CacheHitRate), Dollars(s.Cost, s.IsFloor)})
}

// Cost prints the requests, if the reading has them, and then its rows.
func Cost(w io.Writer, c *reading.Cost) error {
	if len(c.Rows) == 0 {
		return nil
	}
	if c.Requests != nil {
		if err := requests(w, c.Requests); err != nil {
			return err
		}
	}
	t := table{texts: len(c.By)}
	t.add(slices.Concat(strings.Fields(strings.ToUpper(strings.Join(c.By, " "))), []string{"REQUESTS"}, tokenHeads, []string{"HIT", "COST"})...)
	for _, row := range c.Rows {
		var keys []string
		for _, name := range c.By {
			keys = append(keys, cmp.Or(row.Keys[name], "-"))
		}
		t.add(append(keys, spendingCells(&row.Spending)...)...)
	}
	t.add(slices.Concat([]string{"total"}, make([]string, len(c.By)-1), spendingCells(&c.Totals))...)
	return t.write(w)
}

func requests(w io.Writer, list []reading.Request) error {
	t := table{texts: 7}
	t.add(slices.Concat([]string{"TIME", "AGENT", "REQUEST", "MODEL", "SEEN IN", "PRICE ROW", "TIER"}, tokenHeads, []string{"COST"})...)
	for _, r := range list {
		t.add(slices.Concat(
			[]string{r.At.Local().Format(time.DateTime), r.Agent, r.ID, r.Model, strings.Join(r.Sources, "+"), cmp.Or(r.PriceRow, "-"), r.Tier},
			tokenCells(r.Tokens), []string{Dollars(r.Cost, false)})...)
	}
	t.add()
	return t.write(w)
}
