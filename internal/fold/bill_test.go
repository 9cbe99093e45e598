package fold

import (
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/price"
)

func TestMetricsStandInForRequests(t *testing.T) {
	var clock int64
	point := func(series string, flags fact.Flags, input int64, cost fact.Money) fact.Fact {
		clock += 1e9
		return fact.Fact{
			Kind: fact.Meter, Key: fmt.Sprint(clock), Series: series, Session: "s", Model: "unlisted", Start: clock, End: clock,
			Flags: flags | fact.Used, Tokens: fact.Tokens{Input: input}, Cost: cost,
		}
	}
	delta := func(input int64) fact.Fact { return point("d", 0, input, 0) }
	total := func(series string, input int64) fact.Fact { return point(series, fact.Cumulative, input, 0) }
	request := func(model string) fact.Fact {
		f := delta(7)
		f.Kind, f.Series, f.Model = fact.Request, "", model
		return f
	}
	for name, c := range map[string]struct {
		facts           []fact.Fact
		input, unpriced int64
		cost            fact.Money
	}{
		"deltas add up":               {[]fact.Fact{delta(100), delta(50), delta(70)}, 220, 220, 0},
		"running totals do not":       {[]fact.Fact{total("a", 100), total("a", 150), total("a", 220)}, 220, 220, 0},
		"a total that dips":           {[]fact.Fact{total("a", 100), total("a", 90), total("a", 120)}, 120, 120, 0},
		"two series, interleaved":     {[]fact.Fact{total("a", 10), total("b", 1), total("a", 11), total("b", 2)}, 13, 13, 0},
		"a request takes their place": {[]fact.Fact{delta(100), request("unlisted")}, 7, 7, 0},
		"but not another model's":     {[]fact.Fact{delta(100), request("other")}, 107, 107, 0},
		"dollars in a series of their own": {
			[]fact.Fact{delta(100), point("$", fact.Cumulative, 0, 30), point("$", fact.Cumulative, 0, 50)}, 100, 0, 50,
		},
	} {
		var sum Sum
		for _, share := range Fold(c.facts, price.NewBook(nil, nil)).Digest(Cut{}, 0).Shares {
			for i := range share.Usage {
				sum.Add(&share.Usage[i].Sum)
			}
		}
		if sum.Tokens.Input != c.input || sum.Unpriced != c.unpriced || sum.Cost != c.cost {
			t.Errorf("%s: got %+v, want input %d, unpriced %d and cost %d", name, sum, c.input, c.unpriced, c.cost)
		}
	}
}
