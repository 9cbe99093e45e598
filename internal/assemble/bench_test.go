package assemble_test

import (
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/assemble"
	. "github.com/hmz/hmz/internal/assemble/assembletest"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// transcript is a session as a CLI writes it: each turn has ten requests, each with a
// tool call whose result is a second fact.
func transcript(turns int) []fact.Fact {
	all := []fact.Fact{Session("s", 1).Fact}
	for i := range turns {
		start := 1 + 100*i
		turnKey := fmt.Sprint("turn", i)
		all = append(all, Turn(turnKey, start, start+99).Fact)
		for j := range 10 {
			at := start + 9*j
			key := fmt.Sprint(i, ".", j)
			all = append(all,
				Request("request"+key, at, at+4).In(turnKey).Tokens(100, 10).Fact,
				Call("call"+key, at+4, Open).In(turnKey).Hashes(key, "").Fact,
				Call("call"+key, Open, at+8).Hashes("", key).Fact,
			)
		}
	}
	return all
}

// BenchmarkAssembleAndSummarize measures what is done for a session tree each time that it grows.
func BenchmarkAssembleAndSummarize(b *testing.B) {
	for _, turns := range []int{5, 500} {
		b.Run(fmt.Sprint(turns, " turns"), func(b *testing.B) {
			all := transcript(turns)
			input := make([]fact.Fact, len(all))
			b.ReportAllocs()
			for b.Loop() {
				copy(input, all) // Stands for decoding into a reused buffer.
				assemble.Borrow(input, Prices, nil, func(assembly *assemble.Assembly) {
					tree := assembly.Tree
					summary := assemble.Summarize(tree, model.TimeRange{}, model.Forever)
					analysis.AddFindings(summary, tree, model.TimeRange{})
				})
			}
		})
	}
}
