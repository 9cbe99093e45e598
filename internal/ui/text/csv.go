package text

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
)

// CostCSV writes the requests, if the report has them, or else its rows. A cost
// that is not known is an empty cell.
func CostCSV(w io.Writer, c *report.Cost) error {
	amounts := []string{"input", "output", "cache_read", "cache_write", "cache_write_1h", "reasoning", "cost_usd"}
	if c.Requests != nil {
		header := []string{"at", "id", "agent", "session", "model", "purpose", "sources", "price_row", "tier"}
		records := [][]string{slices.Concat(header, amounts, []string{"us_only", "web_searches", "fees_usd", "is_sum"})}
		for _, r := range c.Requests {
			texts := asText(r.At.Local().Format(time.RFC3339Nano), r.ID, r.Agent, r.Session, r.Model, r.Purpose,
				strings.Join(r.Sources, " "), r.PriceRow, r.Tier)
			billing := []string{
				strconv.FormatBool(r.USOnly),
				strconv.FormatInt(r.WebSearches, 10),
				strconv.FormatFloat(r.Fees.Dollars(), 'f', -1, 64),
				strconv.FormatBool(r.IsSum),
			}
			records = append(records, slices.Concat(texts, amountFields(r.Tokens, r.Cost), billing))
		}
		return csv.NewWriter(w).WriteAll(records)
	}

	header := slices.Concat(c.By, []string{"requests"}, amounts, []string{"unpriced_tokens", "cache_hit_rate"})
	records := [][]string{header}
	for _, row := range c.Rows {
		var keys []string
		for _, name := range c.By {
			keys = append(keys, row.Keys[name])
		}
		records = append(records, slices.Concat(
			asText(keys...),
			integerFields(row.Requests),
			amountFields(row.Tokens, row.Cost),
			integerFields(row.UnpricedTokens),
			[]string{strconv.FormatFloat(row.CacheHitRate, 'f', 4, 64)},
		))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// asText keeps a spreadsheet from taking any of the cells for a formula.
func asText(cells ...string) []string {
	for i, cell := range cells {
		cells[i] = Clean(cell)
		if strings.IndexAny(strings.TrimLeft(cells[i], " "), "=+-@＝＋－＠") == 0 {
			cells[i] = "'" + cells[i]
		}
	}
	return cells
}

func integerFields(numbers ...int64) (fields []string) {
	for _, n := range numbers {
		fields = append(fields, strconv.FormatInt(n, 10))
	}
	return fields
}

func amountFields(t model.Tokens, cost *model.Money) []string {
	dollars := ""
	if cost != nil {
		dollars = strconv.FormatFloat(cost.Dollars(), 'f', -1, 64)
	}
	return append(integerFields(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.CacheWrite1h, t.Reasoning), dollars)
}
