package search

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A sieve rules out texts that a regular expression cannot match, with one look-up for each character,
// where package regexp takes many steps. It takes ^, $ and \b to hold everywhere, so what passes may
// still not match. It is not safe for concurrent use.
//
// It is a deterministic automaton that is built as far as the texts need it. Invariant: a state is the
// set of the program's instructions at which a match that began anywhere so far could go on. For `ab`
// the first state is {a}. It leads to {a, b} on "a", and from there to the end on "b".
type sieve struct {
	program *syntax.Prog
	states  [][]uint32       // The instructions of each, which all read a character.
	known   map[string]state // By those instructions.
	ascii   []state          // The step from each state on each character, at state+character.
	others  map[step]state
	start   state
}

// A state is the offset of its row in sieve.ascii. The first row is not used.
type state int32

const (
	unknown state = 0  // The step has not been worked out.
	passed  state = -1 // A match may end here, or the automaton has grown too large to say.
)

type step struct {
	from state
	on   rune
}

// A sieve takes a few megabytes at most.
const (
	maxStates     = 2000
	maxOtherSteps = 100_000
)

func newSieve(program *syntax.Prog) *sieve {
	s := &sieve{
		program: program,
		states:  make([][]uint32, 1),
		known:   map[string]state{},
		ascii:   make([]state, utf8.RuneSelf),
		others:  map[step]state{},
	}
	s.start = s.stateOf(nil)
	return s
}

func (s *sieve) passes(text string) bool {
	now := s.start
	for at := 0; at < len(text) && now != passed; {
		b := text[at]
		if b < utf8.RuneSelf {
			next := s.ascii[now+state(b)]
			if next == unknown {
				next = s.follow(now, rune(b))
				s.ascii[now+state(b)] = next
			}
			now = next
			at++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		now = s.followOther(step{now, r})
		at += size
	}
	return now == passed
}

func (s *sieve) followOther(taken step) state {
	next := s.others[taken]
	if next == unknown {
		if len(s.others) == maxOtherSteps {
			clear(s.others)
		}
		next = s.follow(taken.from, taken.on)
		s.others[taken] = next
	}
	return next
}

func (s *sieve) follow(from state, r rune) state {
	var reached []uint32
	for _, at := range s.states[from/utf8.RuneSelf] {
		instruction := &s.program.Inst[at]
		if instruction.MatchRune(r) {
			reached = append(reached, instruction.Out)
		}
	}
	return s.stateOf(reached)
}

// stateOf follows some instructions, and the program's first, as far as they go without a character.
func (s *sieve) stateOf(pending []uint32) state {
	var reading []uint32
	seen := make([]bool, len(s.program.Inst))
	for pending = append(pending, uint32(s.program.Start)); len(pending) > 0; pending = pending[1:] {
		at := pending[0]
		if seen[at] {
			continue
		}
		seen[at] = true
		switch instruction := &s.program.Inst[at]; instruction.Op {
		case syntax.InstMatch:
			return passed
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			pending = append(pending, instruction.Out)
		default:
			reading = append(reading, at)
		}
	}
	slices.Sort(reading)
	key := fmt.Sprint(reading)
	if s.known[key] == unknown {
		if len(s.states) == maxStates {
			return passed
		}
		s.known[key] = state(len(s.ascii))
		s.states = append(s.states, reading)
		s.ascii = append(s.ascii, make([]state, utf8.RuneSelf)...)
	}
	return s.known[key]
}
