package collector_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// A world is a made-up run, as all its sources report it.
type world struct {
	spans  []hmztest.Span
	logs   []func(*hmztest.Machine)
	files  map[string]string
	output int64 // The truth.
}

var labels = hmztest.Attrs{"hmz.run.id": "nightly"}

func newWorld(random *rand.Rand) *world {
	w := &world{files: map[string]string{}}
	tokens := func() int {
		n := 1 + random.IntN(3) // So that counts are often equal.
		w.output += int64(n)
		return n
	}
	for at := 0; at < 80; at += 20 {
		w.addSpans(random, float64(at), tokens)
		w.addClaude(random, at, tokens)
	}
	w.files[".claude/projects/-shop/fork.jsonl"] = strings.ReplaceAll(w.files[transcript]+prompt(90, "Fork.")+"\n"+answer(91, tokens())+"\n", `"sessionId":"a"`, `"sessionId":"fork"`)
	return w
}

// addSpans adds a turn in the GenAI conventions, whose own span may never come.
func (w *world) addSpans(random *rand.Rand, at float64, tokens func() int) {
	agent := []string{"actor", "reviewer"}[random.IntN(2)]
	turn := hmztest.Turn(fmt.Sprint("turn", at), agent, agent, at, at+10)
	tool := turn.Tool("ask", "{}", at+2, at+8)
	own := tokens()
	sub := tool.Subagent("helper", at+3, at+7)
	w.spans = append(w.spans, turn.Chat("gpt-5.4", at+1, at+2, 10, own), tool, tool.Opened(), sub, sub.Chat("unpriced", at+4, at+5, 10, tokens()), turn.Opened())
	if random.IntN(4) > 0 {
		w.spans = append(w.spans, turn.With(hmztest.Attrs{"gen_ai.usage.output_tokens": own}))
	}
	w.logs = append(w.logs, func(m *hmztest.Machine) {
		m.Log(labels, turn, "hmz.message", at+9, hmztest.Attrs{"hmz.message.to": "all", "hmz.message.text": "Done."})
	})
}

// addClaude adds a turn in a transcript, which spans and logs may report too.
func (w *world) addClaude(random *rand.Rand, second int, tokens func() int) {
	at := float64(second)
	output := tokens()
	w.files[transcript] += prompt(second, "Go.") + "\n" + answer(second+2, 1) + "\n" + answer(second+2, output) + "\n"
	turn := hmztest.Span{Trace: fmt.Sprint("claude", at), ID: "turn", Name: "claude_code.interaction", Start: at, End: at + 3, Attrs: hmztest.Attrs{"session.id": "a"}}
	usage := turn.With(hmztest.Attrs{"request_id": fmt.Sprint("req_", second+2), "model": "claude-sonnet-4-5", "input_tokens": 10, "output_tokens": output}).Attrs
	if random.IntN(3) > 0 {
		w.spans = append(w.spans, turn, turn.Child("claude_code.llm_request", at+1, at+2, usage))
	}
	if random.IntN(3) > 0 {
		w.logs = append(w.logs, func(m *hmztest.Machine) { m.Log(labels, turn, "claude_code.api_request", at+2, usage) })
	}
}

func (w *world) deliverInOrder(m *hmztest.Machine) {
	m.Send(labels, w.spans...)
	for _, send := range w.logs {
		send(m)
	}
	for path, text := range w.files {
		m.Append(path, text)
	}
	m.Import()
}

func (w *world) deliverAnyhow(m *hmztest.Machine, random *rand.Rand) {
	spans := slices.Concat(w.spans, w.spans[random.IntN(len(w.spans)):])
	random.Shuffle(len(spans), func(i, j int) { spans[i], spans[j] = spans[j], spans[i] })
	steps := slices.Concat(w.logs, w.logs[random.IntN(len(w.logs)):])
	for batch := range slices.Chunk(spans, 1+random.IntN(9)) {
		steps = append(steps, func(m *hmztest.Machine) { m.Send(labels, batch...) })
	}
	for _, path := range []string{transcript, ".claude/projects/-shop/fork.jsonl"} {
		rest := w.files[path]
		for range 5 {
			steps = append(steps, func(m *hmztest.Machine) {
				size := min(len(rest), len(w.files[path])/5+1)
				m.Import(m.Append(path, rest[:size]))
				rest = rest[size:]
			})
		}
	}
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		step(m)
		switch random.IntN(10) {
		case 0:
			m.Restart()
		case 1, 2: // A report leaves summaries in the cache, which later facts outdate.
			_, _ = m.TryStatus()
		}
	}
}

func TestOrderRepeatsBatchesAndRestartsChangeNoReport(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			w := newWorld(random)
			calm := hmztest.New(t)
			rough := hmztest.New(t)
			reports := func(m *hmztest.Machine) string {
				text, err := json.MarshalIndent([]any{
					m.Status(), m.Status("at=" + hmztest.Stamp(45)), m.Runs(), m.Cost("by=session,model"),
				}, "", " ")
				must(t, err)
				return string(text)
			}
			calm.SetClock(hmztest.At(100))
			rough.SetClock(hmztest.At(100))
			w.deliverInOrder(calm)
			w.deliverAnyhow(rough, random)
			if diff := cmp.Diff(reports(calm), reports(rough)); diff != "" {
				t.Error(diff)
			}
			expectOutput(t, rough, w.output)
		})
	}
}
