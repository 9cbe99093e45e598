package assemble_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/hmz/hmz/internal/fact"
)

func TestOrderAndRepeatsOfFactsChangeNothing(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		original := randomFamily(random)
		mixed := original.and(original[:random.IntN(len(original))]...)
		random.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })

		want := everything(t, resultOf(original, cut{}))
		got := everything(t, resultOf(mixed, cut{}))
		if got != want {
			t.Fatalf("seed %d, shuffled and repeated:\n%s\n\nin order:\n%s", seed, got, want)
		}
	}
}

// randomFamily makes a session, its fork and its subagent. Keys, times and counts come from small
// ranges, so that facts often merge, pair, tie, and name parents that are missing or form cycles.
func randomFamily(random *rand.Rand) facts {
	all := facts{session("s", 1), session("fork", 20).forkOf("s"), session("sub", 10).startedBy("s").in("call0")}
	key := func(kind string) string { return fmt.Sprint(kind, random.IntN(8)) }
	for range 30 {
		start := 1 + random.IntN(40)
		end := pick(random, open, start, start+3, start+15)
		input := pick[int64](random, 10, 20)
		r := pick(random,
			turn(key("turn"), start, end).agent(pick(random, "", "actor", "judge")),
			request(key("request"), start, end).tokens(input, 5).series(key("place")),
			call(key("call"), start, end).alias(pick(random, "", key("alias"))),
			wait(key("wait"), start, end),
			soFar(key("metric"), start, input),
		)
		r = r.of(pick(random, "s", "s", "fork", "sub"))
		r = r.in(pick(random, "", key("turn"), key("call")))
		r = r.rank(pick(random, fact.Guessed, fact.Stated, fact.Measured))
		r = r.is(pick(random, 0, 0, fact.Failed, fact.Final))
		all = append(all, pick(random, r, r, r.span(), r.logged()))
	}
	return all
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
