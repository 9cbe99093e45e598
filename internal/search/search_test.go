package search

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

func compile(t testing.TB, q Query) *Pattern {
	t.Helper()
	p, err := Compile(q)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWhatIsFound(t *testing.T) {
	for _, c := range []struct {
		query      Query
		text, want string
	}{
		{Query{Text: "REFUND.py"}, "see tools/Refund.PY now", "Refund.PY"},
		{Query{Text: "refund.py"}, "refundxpy", ""},
		{Query{Text: "Refund", MatchCase: true}, "refund Refund", "Refund"},
		{Query{Text: "Refund", MatchCase: true}, "refund", ""},
		{Query{Text: "ошибка"}, "Это ОШИБКА!", "ОШИБКА"},
		{Query{Text: "οδος"}, "Η ΟΔΟΣ", "ΟΔΟΣ"},
		{Query{Text: "größe"}, "ẞẞẞ GRÖẞE", "GRÖẞE"},
		{Query{Text: "istanbul"}, "İİ İSTANBUL", "İSTANBUL"},
		{Query{Text: "ışık"}, "IŞIK", "IŞIK"},
		{Query{Text: "300k"}, "300\u212a", "300\u212a"},
		{Query{Text: "返品"}, "30日以内であれば返品できます", "返品"},
		{Query{Text: "after"}, "\xff\xfe\xe2 AFTER", "AFTER"},
		{Query{Text: `say "hi"`}, `{"a":"say \"hi\""}`, `say "hi"`},
		{Query{Text: "a\nb"}, `{"a":"a\nb"}`, "a\nb"},
		{Query{Text: `c:\dev`}, `{"a":"C:\\dev"}`, `C:\dev`},
		{Query{Text: "a<b&&c/d"}, `["a\u003cb\u0026\u0026c\/d"]`, "a<b&&c/d"},
		{Query{Text: "CAFÉ"}, `{"a":"caf\u00E9"}`, "café"},
		{Query{Text: "返品"}, `{"a":"\u8fd4\u54c1"}`, "返品"},
		{Query{Text: "🎉"}, `{"a":"\ud83c\udf89"}`, "🎉"},
		{Query{Text: "istanbul"}, `{"a":"\u0130stanbul"}`, "İstanbul"},
		{Query{Text: `a\nb`}, `{"a":"a\nb"}`, `a\nb`},
		{Query{Text: "a\nb"}, `print("a\nb")`, ""},
		{Query{Text: `pay-\d+`, Regex: true}, "fix PAY-102.", "PAY-102"},
		{Query{Text: `pay-\d+`, Regex: true, MatchCase: true}, "fix PAY-102.", ""},
		{Query{Text: `^b.*c$`, Regex: true}, "a\nb c\nd", "b c"},
		{Query{Text: `^b.*c$`, Regex: true}, `{"a":"a\nb c\nd"}`, "b c"},
		{Query{Text: `\bcat\b`, Regex: true}, "concatenate", ""},
		{Query{Text: `(ёж|\p{Han}{2})!`, Regex: true}, "один ЁЖ!", "ЁЖ!"},
		{Query{Text: `a[ab]{14}c`, Regex: true}, noise(40_000) + "abbbbbbbbbbbbbbc", "abbbbbbbbbbbbbbc"}, // Too many states.
	} {
		match, found := compile(t, c.query).Find(c.text)
		got := ""
		if found {
			got = match.Text[match.Start:match.End]
		}
		if got != c.want {
			t.Errorf("%+v in %.40q: found %q, want %q", c.query, c.text, got, c.want)
		}
	}
}

func noise(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	text := make([]byte, size)
	for i := range text {
		text[i] = "ab"[random.IntN(2)]
	}
	return string(text)
}

func TestAnEscapeInArgumentsIsNoLetter(t *testing.T) {
	match, found := compile(t, Query{Text: "nice"}).FindInArguments(`{"command":"echo\nice"}`)
	if found {
		t.Errorf("found %+v", match)
	}
}

func TestABadPatternIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		"":         "no text",
		"\xff":     "not UTF-8",
		"a(b":      "missing closing ): `a(b`",
		"*a":       "missing argument to repetition operator",
		"a(?=b)":   "no look-around",
		`(a)\1`:    "no back-references",
		"a|":       "matches empty text",
		"a{10000}": "invalid repeat count",
	} {
		_, err := Compile(Query{Text: text, Regex: true})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestASnippetIsOneLineOfWholeCharacters(t *testing.T) {
	match, _ := compile(t, Query{Text: "x y"}).Find(strings.Repeat("я", 99) + "\n\tX Y\r\n" + strings.Repeat("語", 200))
	before, matched, after := match.Snippet()
	if before != "…"+strings.Repeat("я", 38)+" " || matched != "X Y" || after != " "+strings.Repeat("語", 98)+"…" {
		t.Errorf("got %q, %q and %q", before, matched, after)
	}
}

// The short cuts must agree with package regexp, wherever in a text the match is and however it is escaped.
func TestShortCutsLoseNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(most int, from ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += from[random.IntN(len(from))]
		}
		return text
	}
	letters := []string{"a", "A", "b", "s", "ſ", "k", "K", "é", "É", "σ", "ς", "語", "\n", `"`, "<", " ", "1", "🎉", "-----"}
	operators := []string{"a", "b", "s", "é", "語", "Σ", ".", `\w`, `\s`, "[ab]", "[^a]", "b+", "a?", "(ab|é)", "(s|k1)*", "^", "$", `\b`, "|a"}
	matches := 0
	for range 4000 {
		query := Query{Text: pick(3, letters...), MatchCase: random.IntN(4) == 0}
		expression := regexp.QuoteMeta(query.Text)
		if random.IntN(2) == 0 {
			expression = pick(4, operators...)
			query.Text = expression
			query.Regex = true
		}
		p, err := Compile(query)
		if err != nil {
			continue // It matches empty text.
		}
		if !query.MatchCase {
			expression = "(?i)" + expression
		}
		text := "x" + pick(80, letters...)
		want := regexp.MustCompile("(?m)" + expression).FindStringIndex(text)
		got, found := p.Find(text)
		if found != (want != nil) || found && (got.Start != want[0] || got.End != want[1]) {
			t.Fatalf("%+v in %q: got %v %+v, want %v", query, text, found, got, want)
		}
		if found {
			matches++
		}
		if found && !p.MayMatch(escaped(text)) {
			t.Fatalf("%+v is ruled out of %s", query, escaped(text))
		}
		asGoWrites, _ := json.Marshal(text)
		for _, stored := range []string{text, escaped(text), string(asGoWrites)} {
			if found && !p.Passes(filterOf(stored)) {
				t.Fatalf("%+v does not pass the filter of %s", query, stored)
			}
		}
	}
	if matches < 1000 {
		t.Errorf("only %d matches were tried", matches)
	}
}

// escaped is JSON as Python writes it, with what Go escapes too.
func escaped(text string) string {
	encoded, _ := json.Marshal(text)
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(string(encoded))) {
		if unit < utf8.RuneSelf {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04X`, unit)
		}
	}
	return out.String()
}

// A screen finds the cases of a letter through unicode.SimpleFold, and those of ASCII in a table.
func TestScreensKnowEveryCaseOfEveryLetter(t *testing.T) {
	for r := rune(utf8.RuneSelf); r < 0x1f000; r++ {
		folded := string(appendFolded(nil, string(r)))
		if folded != string(r) && !compile(t, Query{Text: folded}).MayMatch(string(r)) {
			t.Errorf("%U is ruled out for %q", r, folded)
		}
		if hasNoCase(r) && unicode.SimpleFold(r) != r {
			t.Errorf("%U has cases", r)
		}
	}
}

func filterOf(texts ...string) Filter { return NewFilter(slices.Values(texts), 64<<10) }

func TestWhatAFilterRulesOut(t *testing.T) {
	filter := filterOf("Mend REFUND.py", `{"text":"\u041f\u0440\u0438\u0432\u0435\u0442"}`, `{"path":"shop\/cart\nnext"}`, "İstanbul 返金")
	for text, want := range map[string]bool{
		"refund.py": true, "ПРИВЕТ": true, "shop/cart\nnext": true, "istanbul": true, "返金": true, `(tax|fund)\.py`: true,
		"xyz":     true, // It is too short to tell.
		"refunds": false, "привод": false, "shop/card": false, "返品": false, `(taxes|funds)\.py`: false, `mend.*absent`: false,
	} {
		if got := compile(t, Query{Text: text, Regex: strings.ContainsAny(text, "(*")}).Passes(filter); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestAStoredFilterKeepsItsMeaning(t *testing.T) {
	got := fmt.Sprintf("%x", NewFilter(slices.Values([]string{"Refund Ä"}), 128))
	if want := "0010000000501800"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
