//go:build unix

package hook_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/agent/hook"
	"github.com/hmz/hmz/internal/control"
	"github.com/hmz/hmz/internal/control/presence"
	"github.com/hmz/hmz/internal/process"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

const day = 24 * 60 * 60

// A cli is a shell that stands for a CLI's process.
type cli struct {
	*exec.Cmd
	input io.Writer
}

func (s *session) startCLI() cli {
	shell := exec.Command("sh")
	shell.Dir = s.UserHome
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err == nil {
		s.caller, err = process.Find(shell.Process.Pid)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(cli{Cmd: shell}.kill)
	return cli{shell, input}
}

func (c cli) kill() {
	if c.ProcessState == nil {
		_ = syscall.Kill(-c.Process.Pid, syscall.SIGKILL)
		_ = c.Wait()
	}
}

// run has it start a command in the background, and waits until that runs.
func (c cli) run(t *testing.T, command, redirection string) (started process.Process) {
	known := len(process.Descendants(c.Process.Pid))
	fmt.Fprintln(c.input, command, redirection, "&")
	Eventually(t, command, func() bool {
		all := process.Descendants(c.Process.Pid)
		started = slices.MaxFunc(append(all, process.Process{}), func(a, b process.Process) int { return a.PID - b.PID })
		return len(all) > known && started.Command() == command
	})
	return started
}

func (s *session) look() {
	if err := (&presence.Watcher{Home: s.Settings.Home, Record: s.Collector.RecordHooks}).Look(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
}

func now() float64 { return time.Since(Epoch).Seconds() }

func TestAWaitLastsAsLongAsItsProcess(t *testing.T) {
	s := begin(t)
	s.Env["TMUX"] = "/tmp/tmux,1,0"
	s.Env["TMUX_PANE"] = "%7"
	claude := s.startCLI()
	s.caller.HasTerminal = true
	s.call(0, "SessionStart")
	s.call(3, "PermissionRequest", push)
	s.Send(nil, Turn("1", "later", "later", 5*day, 5*day+1))
	s.SetClock(At(5 * day))

	status := s.Status("active=true")
	first := status.Agents[0]
	s.expect(fmt.Sprint(len(status.Agents), " ", first.State, " ", first.Pane, " ", status.Alerts[0].Session), "2 waiting %7 s")
	s.expect(string(s.targets()[0].SendBy), "hooks")

	claude.kill()
	s.Now = time.Now
	s.expect(string(s.targets()[0].SendBy), "")
	s.look()
	status = s.Status("session=s")
	s.expect(fmt.Sprint(status.Agents[0].State, " ", status.State, " ", len(status.Alerts), status.Agents[0].Pane), "ended idle 0")
	left, _ := os.ReadDir(s.Settings.Home + "/control")
	s.expect(fmt.Sprint(left), "[]")

	s.startCLI()
	s.call(now()+1, "SessionStart", `"source":"resume"`)
	s.expect(string(s.Status("session=s").Agents[0].State), "idle")
}

func TestAWaitOfAnUnknownProcessIsGivenUpAfterADay(t *testing.T) {
	s := begin(t)
	s.call(3, "PermissionRequest", push)
	for at, want := range map[float64]string{day / 2: "waiting", 2 * day: "idle"} {
		s.Send(nil, Turn(fmt.Sprint(at), "later", fmt.Sprint(at), at, at+1))
		s.expect(string(s.Status("active=true", "at="+Stamp(at+2)).State), want)
	}
}

func TestAResumeEndsTheTurnOfAProcessWhoseDeathNobodySaw(t *testing.T) {
	s := begin(t)
	first := s.startCLI()
	s.call(0, "SessionStart")
	s.call(3, "PermissionRequest", push)
	first.kill()
	s.startCLI()
	s.call(50, "SessionStart", `"source":"resume"`)
	s.expect(string(s.Status().Agents[0].State), "idle")
}

func TestAWaitEndsOnceTheCommandRuns(t *testing.T) {
	s := begin(t)
	s.cli = hook.Codex
	s.Now = time.Now
	codex := s.startCLI()
	s.call(0, "SessionStart")
	s.call(now()-1, "PermissionRequest", `"tool_name":"Bash","tool_input":{"command":"sleep 61"}`)
	for _, c := range []struct{ command, state string }{{"sleep 62", "waiting"}, {"sleep 61", "working"}} {
		codex.run(t, c.command, "")
		s.look()
		s.expect(string(s.Status().State), c.state)
	}
}

func TestAnAgentThatAnotherStartsJoinsItUnderTheCall(t *testing.T) {
	s := begin(t)
	outer := s.startCLI()
	s.Env[hook.LabelsVariable] = `{"Run":"nightly","Launch":"one"}`
	s.call(0, "SessionStart")
	s.caller = outer.run(t, "sleep 60", "")
	for id, launch := range map[string]string{"inner": "one", "named": "two"} {
		s.Env[hook.LabelsVariable] = `{"Launch":"` + launch + `"}`
		s.call(4, "SessionStart", `"source":"startup","session_id":"`+id+`"`)
		s.Import(s.Write(".claude/projects/-shop/"+id+".jsonl", prompt(id, 5)))
	}

	totals := s.Status("run=nightly").Totals
	s.expect(fmt.Sprint(totals.Sessions, totals.Subagents, s.Status().Totals.Sessions), "1 1 2")
	call := s.Show("session=s").Turns[0].Parts[1]
	s.expect(fmt.Sprint(call.Name, " ", len(call.Subagents)), "Bash 1")
}

func TestOneBackgroundShellIsStopped(t *testing.T) {
	s := begin(t)
	claude := s.startCLI()
	s.call(0, "SessionStart")
	running := map[string]process.Process{
		"named":   claude.run(t, "sleep 60", "> named.output"),
		"unique":  claude.run(t, "sleep 71", ""),
		"twin":    claude.run(t, "sleep 72", ""),
		"another": claude.run(t, "sleep 72", ""),
	}
	member := control.Member{Agent: "a", Session: "s"}
	for id, title := range map[string]string{"named": "Wait", "unique": "sleep 71", "twin": "sleep 72", "gone": "sleep 99"} {
		member.Shells = append(member.Shells, control.Part{ID: id, Title: title, Started: time.Now(), Above: []string{"s"}})
	}
	targets, err := s.fleet.Choose([]control.Member{member}, control.Choice{Shells: []string{"named", "unique", "twin", "gone"}})
	if err != nil {
		t.Fatal(err)
	}
	report, _ := s.fleet.Stop(t.Context(), targets, control.StopOptions{})
	HoldToSchema(t, "action", report)

	var outcomes []string
	for _, r := range report.Results {
		outcomes = append(outcomes, fmt.Sprint(r.Shell, " ", r.Outcome, " ", running[r.Shell].HasEnded()))
	}
	s.expect(strings.Join(outcomes, ", "), "gone failed false, named succeeded true, twin failed false, unique succeeded true")
	s.expect(fmt.Sprint(running["another"].HasEnded(), s.caller.HasEnded()), "false false")
}
