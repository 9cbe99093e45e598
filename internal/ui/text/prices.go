package text

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/pricing/pricelist"
	"github.com/hmz/hmz/internal/pricing/update"
)

// Prices prints a line for each model's standard rates or, in full, for each of its tiers.
func Prices(w io.Writer, prices *report.Prices, inFull bool) error {
	s := ScreenOf(w)
	g := Grid{Texts: 4}
	g.Add(Faint.Cells("MODEL", "PRICE ROW", "SOURCE", "TIER",
		"INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "FOR 1H", "SEARCHES")...)
	for _, m := range prices.Models {
		about := []string{m.Model, cmp.Or(m.Row, "unpriced"), "-"}
		if m.Source != nil {
			about[2] = m.Source.Name + " " + m.Source.Date
		}
		if len(m.Rates) == 0 {
			g.Add(Plain.Cells(append(about, "-", "-", "-", "-", "-", "-", "-")...)...)
		}
		for _, rates := range m.Rates {
			g.Add(Plain.Cells(slices.Concat(about, rateCells(&rates))...)...)
			if !inFull {
				break
			}
			about = []string{"", "", ""}
		}
	}

	var lines []Line
	if len(prices.Models) > 0 {
		lines = append(s.untruncated(&g), Faint.Of("Dollars for a million tokens, and for a thousand web searches."))
	}
	return s.Print(w, append(lines, Faint.Of(describeSources(prices.Sources))))
}

func rateCells(r *report.Rates) []string {
	cells := []string{r.Tier}
	if r.Over > 0 {
		cells[0] += " over " + humanize.Comma(r.Over)
	}
	for _, dollars := range []float64{r.Input, r.Output, r.CacheRead, r.CacheWrite, r.CacheWrite1h} {
		cells = append(cells, strconv.FormatFloat(dollars, 'f', -1, 64))
	}
	if r.WebSearches == 0 {
		return append(cells, "-")
	}
	return append(cells, strconv.FormatFloat(r.WebSearches, 'f', -1, 64))
}

func describeSources(sources []pricelist.Source) string {
	var names []string
	for _, source := range sources {
		names = append(names, strings.TrimSpace(source.Name+" "+source.Version)+" of "+source.Date)
	}
	return "List prices are from " + strings.Join(names, " and ") + "."
}

// maxChangesListed is how many changes of each kind an update prints.
const maxChangesListed = 25

// PriceUpdate prints what an update of the prices did.
func PriceUpdate(w io.Writer, done *update.Report) error {
	var added, changed []Line
	for _, d := range done.Changes {
		if d.Before == "" {
			added = append(added, Plain.Of("  "+d.Row+"  "+d.After))
		} else {
			changed = append(changed, Plain.Of("  "+d.Row+"  "+d.Before+" → "+d.After))
		}
	}
	lines := slices.Concat(
		firstOf(format.Count(len(added), "new model"), added),
		firstOf(format.Count(len(changed), "changed price"), changed),
	)
	if len(lines) == 0 {
		lines = append(lines, Plain.Of("No price has changed."))
	} else {
		lines = append(lines,
			Faint.Of("Dollars for a million tokens: input / output / cache read / cache write."),
			Plain.Of("Past requests are priced anew."))
	}
	if n := len(done.Skipped); n > 0 {
		lines = append(lines, Yellow.Of("Skipped "+format.Count(n, "row")+" with conditions that this hmz does not know."))
	}
	if n := len(done.Disagreements); n > 0 {
		lines = append(lines, Faint.Of("The sources disagree on "+format.Count(n, "model")+
			", where genai-prices is used. --json lists them."))
	}
	s := ScreenOf(w)
	return s.Print(w, append(lines, Faint.Of(describeSources(done.Sources))))
}

func firstOf(title string, lines []Line) []Line {
	if len(lines) == 0 {
		return nil
	}
	if more := len(lines) - maxChangesListed; more > 0 {
		lines = append(lines[:maxChangesListed], Faint.Of("  and "+humanize.Comma(int64(more))+" more, which --json lists"))
	}
	return slices.Insert(lines, 0, Bold.Of(title))
}
