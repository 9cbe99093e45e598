//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/control"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// launch starts hmz run on a script, away from any terminal, and waits for its first line.
func (in installation) launch(agent, script string) (*exec.Cmd, io.Reader) {
	cmd := in.command("run", "--agent", agent, "--run", "fleet", "--", "/bin/sh", "-c", script)
	cmd.Env = append(cmd.Env, "PATH=/usr/bin:/bin")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	output := bufio.NewReader(pipe)
	if err == nil {
		_, err = output.ReadString('\n')
	}
	if err != nil {
		in.t.Fatal(err)
	}
	return cmd, output
}

func (in installation) readJSON(result any, args ...string) {
	text, err := in.command(append(args, "--json")...).Output()
	if err != nil || json.Unmarshal(text, result) != nil {
		in.t.Fatalf("hmz %s: %v: %s", args, err, text)
	}
}

func (in installation) working() (n int) {
	var status report.Status
	in.readJSON(&status, "status", "-A")
	for _, agent := range status.Agents {
		if agent.State == report.Working {
			n++
		}
	}
	return n
}

func TestAStagedStopOfTenAgentsNeedsNoServer(t *testing.T) {
	t.Parallel()
	in := install(t)
	launches := map[*exec.Cmd]io.Reader{}
	for i := range 10 {
		// As it is stopped, each notes how many have been before it.
		cmd, output := in.launch(fmt.Sprint("agent-", i), fmt.Sprintf(`trap 'set -- *.ended; echo $#; : >%d.ended; exit 7' TERM; : >none.ended; sleep 300 & echo up; wait`, i))
		launches[cmd] = output
	}
	bystander, _ := in.launch("bystander", "echo up; exec sleep 300")
	Eventually(t, "the open turns", func() bool { return in.working() == 11 })

	args := []string{"stop", "--run", "fleet", "--yes", "--batch", "3"}
	for i := range 10 {
		args = append(args, "--agent", fmt.Sprint("agent-", i))
	}
	var report control.Report
	in.readJSON(&report, args...)
	if report.Summary != "10 succeeded" {
		t.Fatalf("the report is %+v", report)
	}
	for cmd, output := range launches {
		var i, before int
		rest, _ := io.ReadAll(output) // It ends only once the sleep has too.
		_, _ = fmt.Sscanf(cmd.Args[3]+" "+string(rest), "agent-%d %d", &i, &before)
		_ = cmd.Wait()
		if cmd.ProcessState.ExitCode() != 7 || (before-1)/3 != i/3 {
			t.Errorf("%s ended with %v, as number %d", cmd.Args[3], cmd.ProcessState, before)
		}
	}
	var trace struct{ TraceEvents []struct{ Name string } }
	text, _ := in.command("collect", "--run", "fleet", "-o", "t.json").CombinedOutput()
	if written, err := os.ReadFile(filepath.Join(in.home, "t.json")); err != nil || json.Unmarshal(written, &trace) != nil ||
		strings.Count(fmt.Sprint(trace), "hmz stop") != 10 || in.working() != 1 {
		t.Errorf("%d agents still work, and the trace is %v (%s)", in.working(), trace, text)
	}
	_ = bystander.Process.Signal(syscall.SIGTERM)
	_ = bystander.Wait()
}

func TestSignalsArePassedOnAndMirrored(t *testing.T) {
	t.Parallel()
	in := install(t)
	for signal, want := range map[syscall.Signal]string{syscall.SIGUSR1: "exit status 9", syscall.SIGTERM: "signal: terminated", syscall.SIGKILL: "exit status 137"} {
		script := "trap 'exit 9' USR1; sleep 300 & echo up; wait"
		if signal == syscall.SIGKILL {
			script = "echo up; kill -KILL $$"
		}
		cmd, _ := in.launch("actor", script)
		if signal != syscall.SIGKILL {
			_ = cmd.Process.Signal(signal)
		}
		if err := cmd.Wait(); fmt.Sprint(err) != want {
			t.Errorf("on %v it ends with %v, want %s", signal, err, want)
		}
	}
	if turns := in.totals().Turns; turns != 3 || in.working() != 0 {
		t.Errorf("%d turns, and %d agents still work", turns, in.working())
	}
}
