package fact

import (
	"slices"
	"strings"
	"testing"
)

// listed is a request's fact. Its parts are written "text", "?reasoning", "!call" or "#unknown".
func listed(place uint64, numbered bool, texts ...string) Fact {
	var parts []ResponsePart
	for i, text := range texts {
		p := ResponsePart{Kind: PartKind(strings.IndexByte("?!#", text[0]) + 2), Numbered: numbered, Text: text}
		if place != 0 {
			p.Place = place + uint64(i)
		}
		parts = append(parts, p)
	}
	return Fact{Kind: Request, Content: Content{Parts: NewParts(parts)}}
}

func TestEachPartOfAResponseIsGivenOnceInOrder(t *testing.T) {
	whole := func(texts ...string) Fact { return listed(0, false, texts...) }
	block := func(index uint64, texts ...string) Fact { return listed(index, true, texts...) }
	line := func(number uint64, texts ...string) Fact { return listed(10*number, false, texts...) }
	joined := func(text, reasoning string) Fact { return Fact{Content: Content{Output: text, Reasoning: reasoning}} }
	failed := Fact{Flags: Failed, Content: Content{Output: "the connection was lost"}}
	for name, c := range map[string]struct {
		facts []Fact
		want  string
	}{
		"numbered blocks":           {[]Fact{block(1, "?hm"), block(2, "long one"), block(3, "!c"), block(4, "two")}, "?hm|long one|!c|two"},
		"equal numbered blocks":     {[]Fact{block(1, "ok"), block(2, "ok")}, "ok|ok"},
		"snapshots of one":          {[]Fact{block(1, "I"), block(1, "I will"), block(2, "Done")}, "I will|Done"},
		"lines":                     {[]Fact{line(1, "Done, nearly"), line(2, "Done")}, "Done, nearly|Done"},
		"lines that grow or repeat": {[]Fact{line(1, "I"), line(2, "I will"), line(3, "Done"), line(4, "I")}, "I will|Done"},
		"lines that list all":       {[]Fact{line(1, "?hm"), line(2, "?hm", "a"), line(3, "?hm", "ab", "!c")}, "?hm|ab|!c"},
		"calls with alike keys":     {[]Fact{line(1, "!c1"), line(2, "!c10")}, "!c1|!c10"},
		"whole snapshots":           {[]Fact{whole("a"), whole("?hm", "a"), whole("?hm", "ab", "c")}, "?hm|ab|c"},
		"a list divided otherwise":  {[]Fact{block(1, "a"), block(2, "b"), whole("a\nb")}, "a|b"},
		"a joined text":             {[]Fact{block(1, "a"), block(2, "b"), joined("a\n\nb", "")}, "a|b"},
		"one that says more":        {[]Fact{block(1, "?hm"), block(2, "a"), block(4, "!c"), joined("a b", "")}, "?hm|a b|!c"},
		"reasoning from elsewhere":  {[]Fact{whole("a", "!c", "b"), joined("", "?hm")}, "?hm|a|!c|b"},
		"an error is no part":       {[]Fact{block(1, "a"), failed}, "a"},
		"an unknown part":           {[]Fact{whole("a", "#image", "b")}, "a|b"},
	} {
		facts := slices.Concat(c.facts, c.facts)
		slices.Reverse(facts)
		for _, facts := range [][]Fact{c.facts, facts} {
			merged := Merge(pointers(facts))
			var got []string
			for _, p := range merged.Response() {
				got = append(got, p.Text)
			}
			if strings.Join(got, "|") != c.want {
				t.Errorf("%s: got %q, want %s", name, got, c.want)
			}
		}
	}
}
