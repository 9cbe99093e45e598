package metrics_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// session is five turns with ten requests and ten tool calls each: 105 spans in 500 s.
func session(id, start float64) (spans []hmztest.Span) {
	for i := range 5 {
		at := start + float64(i)*100
		turn := hmztest.Turn(fmt.Sprint(id, " ", at), fmt.Sprint("agent", int(id)%20), fmt.Sprint("session", id),
			at, at+100)
		spans = append(spans, turn)
		for j := range 10 {
			at := at + float64(j)*10
			spans = append(spans, turn.Chat("priced", at, at+5, 800, 100),
				turn.Tool(fmt.Sprint("tool", j), fmt.Sprint(at), at+5, at+10))
		}
	}
	return spans
}

// BenchmarkScrape scrapes 100 current sessions, ten of which have changed each
// time, beside more and more history.
func BenchmarkScrape(b *testing.B) {
	for _, history := range []int{0, 1000, 10000} {
		b.Run(fmt.Sprintf("history=%d sessions", history), func(b *testing.B) {
			g := newTarget(b)
			runOf := func(i int) attrs { return attrs{"hmz.run.id": fmt.Sprint("run", i/10)} }
			for i := range 100 + history {
				start := 0.0
				if i >= 100 {
					start = -day - float64(i)*10*minute
				}
				g.Send(runOf(i), session(float64(i), start)...)
			}
			g.now.set(10 * minute)
			began := time.Now()
			g.scrape()
			first := time.Since(began)
			n := 0
			for b.Loop() {
				b.StopTimer()
				for range 10 {
					n++
					g.Send(runOf(n%100), hmztest.Turn(fmt.Sprint("more", n), "agent0", fmt.Sprint("session", n%100),
						510, 520))
				}
				b.StartTimer()
				g.families("120")
			}
			b.ReportMetric(first.Seconds(), "s/first")
		})
	}
}
