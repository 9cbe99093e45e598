package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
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
	}
	same(t, embedded, team, (*hmztest.Machine).Cost, "requests=true")
	for _, sum := range append(report.DimensionNames(), "runs") {
		v, err := team.Service.Select(t.Context(), team.Selection(), sum)
		if err != nil || !slices.ContainsFunc(v.Sessions, func(s *model.SessionSummary) bool { return s.Aggregate != nil }) {
			t.Fatalf("%s was not added up in the store: %v", sum, err)
		}
		if sum != "runs" {
			same(t, embedded, team, (*hmztest.Machine).Cost, "by="+sum)
		}
	}
}

// A summingStore adds up in memory what ClickHouse would.
type summingStore struct {
	storage.Store
	saved sync.Map // The first stream to its Summary.
}

func (m *summingStore) Save(ctx context.Context, recipe storage.IndexVersion, summaries []storage.Summary, mark int64) error {
	for _, s := range summaries {
		for _, stream := range s.Streams {
			m.saved.Delete(stream)
		}
		m.saved.Store(s.Streams[0], s)
	}
	return m.Store.Save(ctx, recipe, summaries, mark)
}

func (m *summingStore) Sum(ctx context.Context, recipe storage.IndexVersion, summing storage.Aggregation) (sums []storage.Rollup, apart []storage.Summary, err error) {
	places := map[string]int{}
	for found, err := range m.Summaries(ctx, recipe, summing.Filter) {
		if err != nil {
			return nil, nil, err
		}
		saved, _ := m.saved.Load(found.Streams[0])
		s := saved.(storage.Summary)
		if s.First < summing.Since || s.Last > summing.Until || len(s.Rollups) == 0 {
			found.Data = slices.Clone(found.Data)
			apart = append(apart, found)
			continue
		}
		for _, r := range s.Rollups {
			key := ""
			for _, i := range summing.By {
				key += fmt.Sprint(r.Keys[i], " ")
			}
			if _, known := places[key]; !known {
				places[key] = len(sums)
				sums = append(sums, storage.Rollup{First: r.First, Sample: r.Sample, Numbers: make([]int64, len(r.Numbers))})
			}
			sum := &sums[places[key]]
			sum.First = min(sum.First, r.First)
			sum.Last = max(sum.Last, r.Last)
			sum.Sample = min(sum.Sample, r.Sample)
			sum.Members = append(sum.Members, r.Members...)
			for i, n := range r.Numbers {
				sum.Numbers[i] += n
			}
		}
	}
	return sums, apart, nil
}

func TestSumsOfRollupsEqualTheFold(t *testing.T) {
	for seed := range uint64(4) {
		team := machineOn(t, "")
		team.UseStore(&summingStore{Store: team.Store})
		team.SetClock(hmztest.At(200 * hour))
		checkSums(t, seed, team)
	}
}
