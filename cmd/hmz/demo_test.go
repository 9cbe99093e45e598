//go:build unix

package main

import (
	"bufio"
	"os"
	"strings"
	"testing"

	. "github.com/hmz/hmz/internal/hmztest"
	"github.com/hmz/hmz/internal/reading"
)

func TestAKeptDemoWorksOnUntilItIsInterruptedAndLeavesNoStore(t *testing.T) {
	t.Parallel()
	in, temporary := install(t), t.TempDir()
	demo := in.command("demo", "--keep")
	demo.Env = append(demo.Env, "TMPDIR="+temporary)
	hints, err := demo.StderrPipe()
	if err != nil || demo.Start() != nil {
		t.Fatal("it did not start", err)
	}
	url, found := "", false
	for lines := bufio.NewScanner(hints); !found && lines.Scan(); {
		_, url, found = strings.Cut(lines.Text(), "--server ")
	}
	Eventually(t, "the next round", func() bool {
		var status reading.Status
		in.readJSON(&status, "status", "--server", url)
		return status.State == reading.Working && status.Totals.Turns > 6
	})
	_ = demo.Process.Signal(os.Interrupt)
	if err := demo.Wait(); err != nil {
		t.Errorf("it ends with %v", err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("it leaves %v", left)
	}
}
