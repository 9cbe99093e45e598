//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hmz/hmz/bench/internal/fake"
	"github.com/hmz/hmz/bench/internal/transcripts"
	"github.com/hmz/hmz/internal/api/report"
)

// These parts measure what runs all day, on a long history.

const (
	restSessions = 20_000
	// idleTime is long enough to cover the tailer's search for changes that it missed.
	idleTime       = 4 * time.Minute
	scrapeInterval = 2 * time.Second
	scrapes        = 8

	lineInterval = time.Second / 3
	lineCalls    = 60
	callsPerTurn = 6
)

// writeHistory writes a session for every ten minutes up to now.
func writeHistory(home string, sessions int) (all []*transcripts.Session, truth fake.Truth, err error) {
	for i := range sessions {
		start := time.Now().Add(-time.Duration(sessions-i) * 10 * time.Minute)
		session := transcripts.NewSession(home, fmt.Sprint("project", i%historyProjects), uint64(i), start)
		if err := session.AppendTurn(2); err != nil {
			return nil, truth, err
		}
		truth.Add(session.Truth())
		all = append(all, session)
	}
	return all, truth, nil
}

// rest has a server read the history from nothing, be scraped, and then be left alone.
func (b *bench) rest() error {
	home := filepath.Join(b.scratch, "rest")
	sessions, truth, err := writeHistory(home, restSessions)
	if err != nil {
		return err
	}
	s, err := b.startHmz(home)
	if err != nil {
		return err
	}
	for range scrapes {
		if !s.answers("/metrics", http.StatusOK) {
			err = errors.New("a scrape failed")
		}
		time.Sleep(scrapeInterval)
	}
	before := s.used()
	time.Sleep(idleTime)
	after := s.used()
	var status report.Status
	err = cmp.Or(err, s.get("status?everywhere", &status), check(truthOf(status.Totals), truth))
	s.stop()
	if err != nil {
		return err
	}

	b.figures[restCPU] = 100 * (after.cpu - before.cpu).Seconds() / idleTime.Seconds()
	b.figures[restPeak] = float64(after.peak)
	b.figures[statusLineCPU], err = b.statusLine(home, sessions[restSessions-1])
	printHeader("20,000 sessions", "Share of a core", "Peak MB")
	fmt.Printf("| `hmz serve` at rest, after scrapes | %.2f%% | %d |\n", b.figures[restCPU], after.peak)
	fmt.Printf("| The status line, three times a second | %.1f%% | |\n", b.figures[statusLineCPU])
	return cmp.Or(err, os.RemoveAll(home))
}

// statusLine is the percentage of a core that the line of a growing session takes with no server, with all that it starts.
func (b *bench) statusLine(home string, session *transcripts.Session) (float64, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	input, _ := json.Marshal(map[string]string{"session_id": session.ID(), "transcript_path": session.Path()}) // Texts always encode.
	before := childrenCPU()
	began := time.Now()
	for i := range lineCalls {
		if i%callsPerTurn == 0 {
			if err := session.AppendTurn(2); err != nil {
				return 0, err
			}
		}
		line := b.command(home, b.hmz, "statusline", "--segments", "model,recorded_cost,token_out,context")
		line.Stdin = bytes.NewReader(input)
		if output, err := line.Output(); err != nil || i > callsPerTurn && !bytes.Contains(output, []byte("$")) {
			return 0, fmt.Errorf("the line is %q: %w", output, err)
		}
		time.Sleep(time.Until(began.Add(time.Duration(i+1) * lineInterval)))
	}
	return 100 * (childrenCPU() - before).Seconds() / time.Since(began).Seconds(), nil
}

// childrenCPU waits for every process that is left below this one, and returns what all of its children have used.
func childrenCPU() time.Duration {
	for {
		if _, err := unix.Wait4(-1, nil, 0, nil); errors.Is(err, unix.ECHILD) {
			break
		}
	}
	var used unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &used) // It fails only for other arguments.
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
