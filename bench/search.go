//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/hmz/hmz/bench/internal/transcripts"
	"github.com/hmz/hmz/internal/api/report"
)

// soughtLine is a session that is older than all the generated ones, so a search has to read them all.
const soughtLine = `{"type":"user","sessionId":"sought","uuid":"1","cwd":"/home/dev/shop","timestamp":"2025-01-06T09:00:00Z",` +
	`"message":{"role":"user","content":"Mend Refund.py for 返金 and Возврат, as in PAY-102: the server returns nothing."}}` + "\n"

// A pattern matches soughtLine, and nothing else.
type pattern struct {
	text    string
	isRegex bool
	isShort bool // Too short for the filters. It is listed, but is not part of the figure.
}

var patterns = []pattern{
	{text: "refund.py"},
	{text: "返金"},
	{text: "返", isShort: true},
	{text: "возврат"},
	{text: "the server returns nothing"}, // Of words that are everywhere.
	{text: `refund\.\w+ for`, isRegex: true},
	{text: `[a-z]{3}-\d{3}:`, isRegex: true}, // It has no word to look for first.
}

func (b *bench) search() error {
	home := filepath.Join(b.scratch, "search")
	_, err := transcripts.Write(home, transcriptMegabytes*1e6, math.MaxInt, false)
	if err != nil {
		return err
	}
	folder := filepath.Join(home, ".claude", "projects", "-home-dev-shop")
	err = os.WriteFile(filepath.Join(folder, "sought.jsonl"), []byte(soughtLine), 0o600)
	if err != nil {
		return err
	}
	_, err = measure(b.command(home, b.hmz, "cost", "--json"), new(report.Cost))
	if err != nil {
		return err
	}

	printHeader("Search for", "Program", "Seconds", "CPU-seconds")
	for _, p := range patterns {
		tasks := []task{{"hmz", func() (usage, error) { return b.searchWithHmz(home, p) }}}
		if b.ripgrep != "" {
			tasks = append(tasks, task{"ripgrep", func() (usage, error) { return b.searchWithRipgrep(folder, p) }})
		}
		medians, err := inTurns(5, tasks)
		if err != nil {
			return fmt.Errorf("%s: %w", p.text, err)
		}
		for i, used := range medians {
			fmt.Printf("| `%s` | %s | %.3f | %.3f |\n", p.text, tasks[i].name, used.wall.Seconds(), used.cpu.Seconds())
		}
		if b.ripgrep != "" && !p.isShort {
			b.figures[searchTime] = max(b.figures[searchTime], medians[0].wall.Seconds()/medians[1].wall.Seconds())
		}
	}
	return os.RemoveAll(home)
}

var errOtherHits = errors.New("it did not find just the one line")

func (b *bench) searchWithHmz(home string, p pattern) (usage, error) {
	var found report.Hits
	used, err := measure(b.command(home, b.hmz, "search", "--json", fmt.Sprint("--regex=", p.isRegex), p.text), &found)
	if err == nil && (len(found.Hits) != 1 || found.Hits[0].Session != "sought") {
		err = errOtherHits
	}
	return used, err
}

func (b *bench) searchWithRipgrep(folder string, p pattern) (usage, error) {
	args := []string{"--ignore-case", "--no-ignore", "--no-filename", p.text, "."}
	if !p.isRegex {
		args = append(args, "--fixed-strings")
	}
	var line struct{ SessionID string } // What it prints is JSON if it is one line.
	used, err := measure(b.command(folder, b.ripgrep, args...), &line)
	if err == nil && line.SessionID != "sought" {
		err = errOtherHits
	}
	return used, err
}
