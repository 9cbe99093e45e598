package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

const hour = 3600

// machineOn makes a machine that uses a DSN, or with none its embedded store.
func machineOn(t *testing.T, dsn string) *hmztest.Machine {
	m := hmztest.New(t)
	m.Env["HMZ_STORE"] = dsn
	m.Restart()
	m.SetClock(hmztest.At(200 * hour))
	return m
}

type batch struct {
	resource hmztest.Attrs
	spans    []hmztest.Span
}

func asked(turn hmztest.Span, prompt string) hmztest.Span {
	if prompt == "" {
		return turn
	}
	return turn.With(hmztest.Attrs{"gen_ai.input.messages": `[{"role":"user","parts":[{"type":"text","content":"` + prompt + `"}]}]`})
}

// history is a week of varied work: runs and stretches, resumed sessions,
// subagents, flows, people, open turns and a model with no price.
func history(seed uint64, sessions int) (batches []batch) {
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for i, prompt := range []string{"", "Name the run.", "Come too late."} { // Alike but for their titles.
		turn := asked(hmztest.Turn(fmt.Sprint(i), "actor", fmt.Sprint(i), float64(i), 9), prompt)
		batches = append(batches, batch{hmztest.Attrs{"hmz.run.id": "triplets"}, []hmztest.Span{turn, turn.Chat("gpt-5", 3, 4, 9, 9)}})
	}
	for session := range sessions {
		b := batch{resource: hmztest.Attrs{
			"service.name": pick("forge", "loom"), "hmz.run.id": pick("", "", "nightly", "weekly"), "hmz.workspace": pick("", "/shop", "/blog"),
			"hmz.role": pick("", "lead"), "hmz.account": pick("work", "home"), "host.name": pick("one", "two"), "vcs.ref.head.name": pick("main", "fix"),
		}}
		at := float64(random.IntN(10)*12*hour + random.IntN(3)*1500)
		name := fmt.Sprint("session", session)
		if random.IntN(8) == 0 {
			b.spans = append(b.spans, hmztest.Span{Trace: name, ID: name, Name: "invoke_workflow " + name, Start: at, End: at + 99, Attrs: hmztest.Attrs{"gen_ai.operation.name": "invoke_workflow"}})
		}
		for n := range 1 + random.IntN(4) {
			turn := hmztest.Turn(fmt.Sprint(name, "/", n), pick("actor", "reviewer"), name, at, at+2000).With(hmztest.Attrs{"hmz.person": random.IntN(12) == 0})
			turn = asked(turn, pick("", "Do "+turn.ID))
			turn.Open = random.IntN(25) == 0
			within := turn
			for i := range random.IntN(4) {
				start := at + 1 + float64(i*600)
				if random.IntN(4) == 0 {
					within = within.Subagent(pick("explore", "plan"), start, at+1999)
					b.spans = append(b.spans, within)
				}
				chat := within.Chat(pick("claude-opus-4-5", "gpt-5", "home-made"), start, start+9, random.IntN(9999), random.IntN(999))
				chat.Failed = random.IntN(9) == 0
				b.spans = append(b.spans, chat.With(hmztest.Attrs{"hmz.purpose": pick("", "", "title")}), within.Tool("Bash", "{}", start+9, start+20))
			}
			b.spans = append(b.spans, turn)
			at += float64([]int{2100, 2*hour + 1900, 2*hour + 2100, 20 * hour}[random.IntN(4)])
		}
		batches = append(batches, b)
	}
	return batches
}

// same checks that a reading has the same JSON on two machines.
func same[T any](t *testing.T, want, got *hmztest.Machine, ask func(*hmztest.Machine, ...string) T, pairs ...string) {
	t.Helper()
	var texts []string
	for _, m := range []*hmztest.Machine{want, got} {
		text, err := json.MarshalIndent(ask(m, pairs...), "", " ")
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	if diff := cmp.Diff(texts[0], texts[1]); diff != "" || len(texts[0]) < 400 {
		t.Fatalf("%T %v is empty or differs (-embedded +shared):\n%s", *new(T), pairs, diff)
	}
}

func checkSums(t *testing.T, seed uint64, team *hmztest.Machine) {
	embedded := machineOn(t, "")
	for i, b := range history(seed, 80) {
		if i%10 == 0 { // Leaves summaries that the retry makes stale.
			team.Send(b.resource, b.spans[:len(b.spans)/2]...)
			team.Cost()
		}
		embedded.Send(b.resource, b.spans...)
		team.Send(b.resource, b.spans...)
	}
	for _, selection := range [][]string{
		nil, {"workspace=/shop"}, {"agent=actor", "tz=+05:45"},
		{"start=" + hmztest.Stamp(30*hour+700), "end=" + hmztest.Stamp(90*hour+700)}, {"at=" + hmztest.Stamp(60*hour+700)},
	} {
		same(t, embedded, team, (*hmztest.Machine).Runs, selection...)
		same(t, embedded, team, (*hmztest.Machine).Cost, append(selection, "by=day,run")...)
		same(t, embedded, team, (*hmztest.Machine).Sessions, selection...)
		same(t, embedded, team, (*hmztest.Machine).Show, selection...)
		same(t, embedded, team, (*hmztest.Machine).Search, append(selection, "text=e", "limit=7")...)
	}
	same(t, embedded, team, (*hmztest.Machine).Cost, "requests=true")
	same(t, embedded, team, (*hmztest.Machine).Tools)
	same(t, embedded, team, (*hmztest.Machine).Diff, "before=2026-12-02", "after=2026-12-03")
	for _, dimension := range report.DimensionNames() {
		same(t, embedded, team, (*hmztest.Machine).Cost, "by="+dimension)
	}
}

func TestAStoreThatWasAskedAlongTheWayGivesTheSameSums(t *testing.T) {
	for seed := range uint64(4) {
		checkSums(t, seed, machineOn(t, ""))
	}
}
