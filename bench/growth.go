//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/hmz/hmz/bench/internal/transcripts"
	"github.com/hmz/hmz/internal/api/report"
)

// These parts measure what must not grow with a session's length or with history.

const (
	requestsPerTurn = 10
	commandRepeats  = 9
	serverRepeats   = 101
	historyProjects = 20
)

// turn measures the command that first sees one more turn of a session.
func (b *bench) turn() error {
	printHeader("One more turn, after requests", "Seconds", "CPU-seconds", "Peak MB")
	var medians []usage
	for _, requests := range []int{500, 50_000} {
		used, err := b.turnAfter(requests)
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %.3f | %.3f | %d |\n", requests, used.wall.Seconds(), used.cpu.Seconds(), used.peak)
		medians = append(medians, used)
	}
	b.figures[turnCPU] = medians[1].cpu.Seconds() / medians[0].cpu.Seconds()
	b.figures[turnPeak] = float64(medians[1].peak)
	return nil
}

func (b *bench) turnAfter(requests int) (usage, error) {
	home := filepath.Join(b.scratch, "turn")
	// A request takes two records. The session ends about a minute ago, as one that is going on.
	length := 2 * time.Duration(requests) * transcripts.RecordGap
	session := transcripts.NewSession(home, "shop", 1, time.Now().Add(-length-time.Minute))
	for range requests / requestsPerTurn {
		if err := session.AppendTurn(requestsPerTurn); err != nil {
			return usage{}, err
		}
	}
	if _, err := b.statusOf(home, session); err != nil {
		return usage{}, err
	}

	used, err := medianOf(commandRepeats, func() (usage, error) {
		if err := session.AppendTurn(1); err != nil {
			return usage{}, err
		}
		return b.statusOf(home, session)
	})
	return used, cmp.Or(err, os.RemoveAll(home))
}

// statusOf runs the command for the status of a session, and checks its totals.
func (b *bench) statusOf(home string, session *transcripts.Session) (usage, error) {
	var status report.Status
	used, err := measure(b.command(home, b.hmz, "status", "--session", session.ID(), "--json"), &status)
	return used, cmp.Or(err, check(truthOf(status.Totals), session.Truth()))
}

// session measures the status of one session in a short history and in a long one.
func (b *bench) session() error {
	printHeader("Status of one session, among", "Command, ms", "CPU ms", "Peak MB", "From a server, ms")
	var commands, answers []time.Duration
	for _, sessions := range []int{2000, 20_000} {
		command, answer, err := b.sessionAmong(sessions)
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %d | %d | %d | %.2f |\n",
			sessions, command.wall.Milliseconds(), command.cpu.Milliseconds(), command.peak, 1000*answer.Seconds())
		commands = append(commands, command.wall)
		answers = append(answers, answer)
	}
	b.figures[sessionCommand] = commands[1].Seconds() / commands[0].Seconds()
	b.figures[sessionServer] = answers[1].Seconds() / answers[0].Seconds()
	return nil
}

func (b *bench) sessionAmong(sessions int) (command usage, answer time.Duration, err error) {
	home := filepath.Join(b.scratch, "session")
	history, all, err := writeHistory(home, sessions)
	if err != nil {
		return usage{}, 0, err
	}
	chosen := history[sessions/2]

	var status report.Status
	_, err = measure(b.command(home, b.hmz, "status", "-A", "--json"), &status)
	err = cmp.Or(err, check(truthOf(status.Totals), all))
	if err != nil {
		return usage{}, 0, err
	}
	command, err = medianOf(commandRepeats, func() (usage, error) { return b.statusOf(home, chosen) })
	if err != nil {
		return usage{}, 0, err
	}
	answer, err = b.statusFromServer(home, chosen)
	return command, answer, cmp.Or(err, os.RemoveAll(home))
}

// statusFromServer is the median time that a server takes for the status of a session.
func (b *bench) statusFromServer(home string, session *transcripts.Session) (time.Duration, error) {
	s, err := b.startHmz(home)
	if err != nil {
		return 0, err
	}
	defer s.stop()

	used, err := medianOf(serverRepeats, func() (usage, error) {
		time.Sleep(pollInterval)
		var status report.Status
		began := time.Now()
		err := s.get("status?session="+session.ID(), &status)
		return usage{wall: time.Since(began)}, cmp.Or(err, check(truthOf(status.Totals), session.Truth()))
	})
	return used.wall, err
}

// medianOf repeats a measurement, and takes the median of each of its amounts.
func medianOf(repeats int, run func() (usage, error)) (usage, error) {
	medians, err := inTurns(repeats, []task{{"hmz", run}})
	if err != nil {
		return usage{}, err
	}
	return medians[0], nil
}

func median(sample []usage) usage {
	var walls, cpus []time.Duration
	var peaks []int64
	for _, used := range sample {
		walls = append(walls, used.wall)
		cpus = append(cpus, used.cpu)
		peaks = append(peaks, used.peak)
	}
	return usage{wall: quantile(walls, 0.5), cpu: quantile(cpus, 0.5), peak: quantile(peaks, 0.5)}
}
