package api_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/api/wire"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func message(attribute, role, text string) Attrs {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return Attrs{attribute: fmt.Sprintf(`[{"role":%q,"parts":[{"type":"text","content":%s}]}]`, role, quoted)}
}

func prompt(text string) Attrs { return message("gen_ai.input.messages", "user", text) }
func answer(text string) Attrs { return message("gen_ai.output.messages", "assistant", text) }

// conversations records the sessions "refund", of three turns and with a subagent, and "review".
// Each request costs $0.01.
func conversations(t *testing.T) *Machine {
	const haiku = "claude-haiku-4-5"
	m := New(t)
	m.SetClock(At(1000))
	first := Turn("1", "actor", "refund", 0, 30).With(prompt("Fix the Rückerstattung"))
	scout := first.Subagent("scout", 12, 20).With(prompt("Find the callers")).With(Attrs{"gen_ai.conversation.id": "scouting"})
	second := Turn("2", "actor", "refund", 40, 50).With(prompt("And the tax"))
	m.Send(Attrs{"hmz.workspace": "/shop"},
		first, first.Chat(haiku, 0, 2, 10_000, 0),
		first.Tool("Read", `{"file_path":"refund.py"}`, 2, 3).With(Attrs{"gen_ai.tool.call.result": "返金 = None"}),
		first.Tool("Edit", `{"file_path":"refund.py","old_string":"x\na = 1\n","new_string":"x\na = \"\u00e9t\u00e9\"\n"}`, 5, 6),
		scout, scout.Chat(haiku, 12, 20, 10_000, 0).With(answer("Only the cart calls refund.py.")),
		first.Chat(haiku, 21, 30, 10_000, 0).With(answer("It is fixed.")),
		second, second.Chat(haiku, 40, 50, 10_000, 0).With(answer("Done.")),
		Turn("3", "actor", "refund", 60, 70).With(prompt("Thanks")))
	m.Send(Attrs{"hmz.workspace": "/blog"}, Turn("4", "critic", "review", 100, 110).With(prompt("Review REFUND.PY")))
	return m
}

func expectEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAConversationHasItsPartsEditsAndSubagents(t *testing.T) {
	c := conversations(t).Show("session=ref")
	HoldToSchema(t, "show", c)
	turn := c.Turns[0]
	var kinds []string
	for _, part := range turn.Parts {
		kinds = append(kinds, part.Kind)
	}
	expectEqual(t, "kinds", strings.Join(kinds, " "), "prompt tool_call tool_result tool_call tool_result text")
	expectEqual(t, "edit", turn.Parts[3].Edits,
		[]report.Edit{{Path: "refund.py", Diff: " x\n-a = 1\n+a = \"été\"\n", Added: 1, Removed: 1}})
	expectEqual(t, "subagent", turn.Subagents[0].Turns[0].Parts[1].Text, "Only the cart calls refund.py.")
	expectEqual(t, "time and cost", []float64{turn.Seconds, turn.Cost.Dollars(), c.Totals.Cost.Dollars()}, []float64{30, 0.03, 0.04})
}

func TestWhichTurnsAreShown(t *testing.T) {
	m := conversations(t)
	for query, want := range map[string]string{
		"everywhere=true":                   "review 1",
		"workspace=/shop":                   "refund 1 2 3",
		"session=scouting":                  "scouting 1",
		"session=refund&turn=2":             "refund 2",
		"session=refund&last=2":             "refund 2 3",
		"session=refund&last=9":             "refund 1 2 3",
		"session=refund&offset=1&limit=1":   "refund 2",
		"session=refund&around=3&limit=2":   "refund 3",
		"session=refund&start=" + Stamp(35): "refund 2 3",
		"session=refund&turn=4":             "404 not found: session refund has no turn 4: its turns are 1 to 3",
		"session=absent":                    "404 ",
		"session=re":                        "400 ",
		"session=refund&turn=1&turn=2":      "400 cannot select that: turn takes one value",
		"session=refund&turn=0":             "400 cannot select that: turn takes a whole number",
		"session=refund&turn=1&last=1":      "400 cannot select that: choose one way",
	} {
		request, err := wire.Show.Decode(Query(strings.Split(query, "&")...))
		var c *report.Conversation
		if err == nil {
			c, err = m.Service.Show(t.Context(), request)
		}
		if err != nil {
			if got := fmt.Sprint(wire.StatusCode(err), " ", err); !strings.HasPrefix(got, want) {
				t.Errorf("%s: got %s, want %s", query, got, want)
			}
			continue
		}
		got := c.Session
		for _, turn := range c.Turns {
			got += fmt.Sprint(" ", turn.Number)
		}
		expectEqual(t, query, got, want)
	}
}

func placesOf(hits *report.Hits) (places []string) {
	for _, hit := range hits.Hits {
		places = append(places, fmt.Sprintf("%s %d %s %s", hit.Session, hit.Turn, hit.Kind, hit.Match))
	}
	return places
}

func TestWhatASearchFinds(t *testing.T) {
	m := conversations(t)
	inCall := "refund 1 tool_call refund.py"
	for query, want := range map[string][]string{
		"text=refund.py":                     {"review 1 prompt REFUND.PY", "scouting 1 text refund.py", inCall, inCall},
		"text=refund.py&offset=1&limit=1":    {"scouting 1 text refund.py"},
		"text=refund.py&kind=prompt":         {"review 1 prompt REFUND.PY"},
		"text=refund.py&workspace=/blog":     {"review 1 prompt REFUND.PY"},
		"text=refund.py&end=" + Stamp(4):     {inCall},
		"text=REFUND.PY&case-sensitive=true": {"review 1 prompt REFUND.PY"},
		"text=RÜCKER":                        {"refund 1 prompt Rücker"},
		"text=返金":                            {"refund 1 tool_result 返金"},
		`text="ÉTÉ"`:                         {`refund 1 tool_call "été"`},
		"text=the t.x$&regex=true":           {"refund 2 prompt the tax"},
		"text=the t.x":                       nil,
	} {
		hits := m.Search(strings.Split(query, "&")...)
		HoldToSchema(t, "search", hits)
		expectEqual(t, query, placesOf(hits), want)
	}
	expectEqual(t, "command", m.Search("text=返金").Hits[0].Show, "hmz show refund --turn 1 --full")
}

func TestAHitsCommandTakesNoSessionForAFlag(t *testing.T) {
	m := New(t)
	turn := Turn("turn", "coder", "--server=elsewhere", 0, 10)
	m.Send(nil, turn, turn.Tool("Read", `{"file_path":"refund.py"}`, 1, 2))
	expectEqual(t, "command", m.Search("text=refund").Hits[0].Show, "hmz show --session '--server=elsewhere' --turn 1 --full")
}

// A search stops once no older session can add to its page, which must not change the page.
func TestPagesOfHitsAddUpToAllOfThem(t *testing.T) {
	m := New(t)
	m.SetClock(At(100_000))
	random := rand.New(rand.NewPCG(1, 2))
	matches := 0
	for i, second := range random.Perm(120) {
		text := []string{"hay", "a needle"}[random.IntN(2)]
		matches += strings.Count(text, "needle")
		start := float64(second * 10)
		m.Send(nil, Turn(fmt.Sprint(i), "actor", fmt.Sprint("s", random.IntN(40)), start, start+5).With(prompt(text)))
	}
	all := m.Search("text=needle", "limit=0")
	isNewestFirst := slices.IsSortedFunc(all.Hits, func(a, b report.Hit) int { return b.Time.Compare(a.Time) })
	if len(all.Hits) != matches || !isNewestFirst {
		t.Fatalf("%d hits of %d, newest first: %t", len(all.Hits), matches, isNewestFirst)
	}
	var paged []string
	for offset, hasMore := 0, true; hasMore; {
		page := m.Search("text=needle", "limit=7", fmt.Sprint("offset=", offset))
		paged = append(paged, placesOf(page)...)
		offset, hasMore = page.Next, page.Next > 0
	}
	expectEqual(t, "pages", paged, placesOf(all))
}

func TestASearchWarnsOfTextThatItCannotRead(t *testing.T) {
	m := conversations(t)
	m.Cost()
	damageLatestBlock(t, m, "review", "bodies")
	hits := m.Search("text=refund.py")
	if len(hits.Hits) != 3 || !warnsOfDamage(hits.Warnings) {
		t.Errorf("%q, with the warnings %q", placesOf(hits), hits.Warnings)
	}
}

func TestTextIsFoundInATranscriptThatIsLargeEnoughForAFilter(t *testing.T) {
	m := New(t)
	long := strings.Repeat("Some words. ", 2000)
	lines := strings.Replace(exchange(mine, "", 0, 1), "Go.", long+"Mend Возврат.py.", 1)
	m.Import(m.Write(shop+mine+".jsonl", strings.Replace(lines, "Done.", long+"It is mended.", 1)))
	expectEqual(t, "prompt", placesOf(m.Search("text=возврат.PY")), []string{mine + " 1 prompt Возврат.py"})
	expectEqual(t, "answer", placesOf(m.Search("text=is mended")), []string{mine + " 1 text is mended"})

	damageLatestBlock(t, m, mine, "bodies")
	expectEqual(t, "once the file is read again", len(m.Search("text=is mended").Hits), 1)
}
