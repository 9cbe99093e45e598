//go:build unix

package e2e

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestAKeptDemoWorksOnUntilItIsInterruptedAndLeavesNoStore(t *testing.T) {
	t.Parallel()
	in := install(t)
	temporary := t.TempDir()
	demo := in.command("demo", "--keep")
	demo.Env = append(demo.Env, "TMPDIR="+temporary)
	hints, err := demo.StderrPipe()
	if err != nil || demo.Start() != nil {
		t.Fatal("it did not start", err)
	}
	url := ""
	found := false
	for lines := bufio.NewScanner(hints); !found && lines.Scan(); {
		_, url, found = strings.Cut(lines.Text(), "--server ")
	}
	Eventually(t, "the next round", func() bool {
		var status report.Status
		in.readJSON(&status, "status", "--server", url)
		return status.State == report.Working && status.Totals.Turns > 6
	})
	_ = demo.Process.Signal(os.Interrupt)
	if err := demo.Wait(); err != nil {
		t.Errorf("it ends with %v", err)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("it leaves %v", left)
	}
}

func TestADemoThatNobodyReadsLeavesItsTraceAndNoStore(t *testing.T) {
	t.Parallel()
	in := install(t)
	temporary := t.TempDir()
	reader, writer, err := os.Pipe()
	if err != nil || reader.Close() != nil {
		t.Fatal("there is no closed pipe", err)
	}
	defer writer.Close()
	demo := in.command("demo")
	demo.Env = append(demo.Env, "TMPDIR="+temporary)
	demo.Stdout = writer
	err = demo.Run()
	left, _ := os.ReadDir(temporary)
	if written, _ := os.ReadDir(in.home); err != nil || len(left) > 0 || len(written) != 1 {
		t.Errorf("it ends with %v, leaves %v and writes %v", err, left, written)
	}
}
