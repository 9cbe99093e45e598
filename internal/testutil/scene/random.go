package scene

import (
	"math/rand/v2"
	"strconv"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// Random is unruly work on a coarse grid of time: things overlap, touch, last no
// time, cross the edges of their turns or never end.
func Random(seed uint64) *Scene {
	s := new(Scene)
	r := rand.New(rand.NewPCG(seed, 0))
	times := func(from float64, spread, length int) (start, end float64) {
		start = from + float64(r.IntN(spread))
		if r.IntN(12) == 0 {
			return start, Open
		}
		return start, start + float64(r.IntN(length))
	}
	var fill func(t Turn, depth int)
	fill = func(t Turn, depth int) {
		for range r.IntN(8) {
			start, end := times(max(Seconds(model.Time(t.Start))-1, 0), 12, 5)
			switch r.IntN(6) {
			case 0, 1:
				t.Request(model.Tokens{Input: 10, Output: 1 + r.Int64N(9)}, start, end)
			case 2:
				kinds := []fact.Kind{fact.Wait, fact.Step, fact.Event, fact.Message}
				t.Item(fact.Fact{Kind: kinds[r.IntN(len(kinds))], To: "agent 1"}, start, end)
			default:
				call := t.Tool("Bash", strconv.Itoa(s.count), start, end)
				if depth < 2 && r.IntN(4) == 0 {
					start, end := times(start, 2, 9)
					fill(t.Subagent(call, "sub "+call.Key, start, end), depth+1)
				}
			}
		}
	}
	for range 1 + r.IntN(8) {
		start, end := times(0, 60, 12)
		fill(s.Turn("agent "+strconv.Itoa(r.IntN(3)), "session "+strconv.Itoa(r.IntN(4)), start, end), 0)
	}
	return s
}
