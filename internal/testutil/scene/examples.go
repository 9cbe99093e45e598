package scene

import (
	"strconv"
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// SlowReview has an actor come back to its session after some seconds, and read some tokens from its cache.
func SlowReview(away float64, read int64) *Scene {
	s := new(Scene)
	s.Turn("actor", "s", 0, 10).Request(model.Tokens{CacheWrite: 50_000}, 0, 10)
	s.Turn("reviewer", "t", 12, away).Tool("Bash", "test", 12, away)
	back := s.Turn("actor", "s", 10+away, 20+away)
	back.Request(model.Tokens{CacheRead: read, CacheWrite: 51_000 - read}, 10+away, 20+away)
	return s
}

// Troubled has many agents with hostile names, and findings of several kinds.
func Troubled() *Scene {
	s := SlowReview(400, 0)

	looping := s.Turn("a", "s", 0, 100)
	for i := range 9 {
		at := float64(10 * i)
		looping.Request(model.Tokens{Output: 1000}, at, at+1)
		looping.Tool("Grep", "TODO", at+1, at+2).Content.Output = "nothing"
	}

	unpriced := fact.Fact{Kind: fact.Request, Model: "unpriced"}
	unpriced.SetUsage(model.Tokens{Input: 100, Output: 10})
	for i := range 20 {
		turn := s.Turn(strings.Repeat("\x1b[2J名", 30)+strconv.Itoa(i), strconv.Itoa(i), float64(500+i), Open)
		turn.Tool("Write", `{"path": "cart.go"}`, 530, Open)
		turn.Item(unpriced, 520, 521)
	}
	return s
}
