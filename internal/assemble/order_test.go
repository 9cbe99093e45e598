package assemble_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
)

func TestOrderAndRepeatsOfFactsChangeNothing(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		original := randomTree(random)
		mixed := original.And(original[:random.IntN(len(original))]...)
		random.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })

		want := everything(t, ResultOf(original, Range{}))
		got := everything(t, ResultOf(mixed, Range{}))
		if got != want {
			t.Fatalf("seed %d, shuffled and repeated:\n%s\n\nin order:\n%s", seed, got, want)
		}
	}
}

// randomTree makes a session, its fork and its subagent. Keys, times and counts come from small
// ranges, so that facts often merge, pair, tie, and name parents that are missing or form cycles.
func randomTree(random *rand.Rand) Facts {
	all := Facts{Session("s", 1), Session("fork", 20).ForkOf("s"), Session("sub", 10).StartedBy("s").In("call0")}
	key := func(kind string) string { return fmt.Sprint(kind, random.IntN(8)) }
	for range 30 {
		start := 1 + random.IntN(40)
		end := pick(random, Open, start, start+3, start+15)
		input := pick[int64](random, 10, 20)
		r := pick(random,
			Turn(key("turn"), start, end).Agent(pick(random, "", "actor", "judge")),
			Request(key("request"), start, end).Tokens(input, 5).Series(key("place")),
			Call(key("call"), start, end).Alias(pick(random, "", key("alias"))),
			Wait(key("wait"), start, end),
			soFar(key("metric"), start, input),
		)
		r = r.Of(pick(random, "s", "s", "fork", "sub"))
		r = r.In(pick(random, "", key("turn"), key("call")))
		r = r.Rank(pick(random, fact.Guessed, fact.Stated, fact.Measured))
		r = r.Is(pick(random, 0, 0, fact.Failed, fact.Final))
		all = append(all, pick(random, r, r, r.Span(), r.Logged()))
	}
	return all
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
