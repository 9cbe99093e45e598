//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/hmz/hmz/internal/config/datadir"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func (in installation) configure(settings string) {
	if err := os.MkdirAll(in.data, 0o700); err != nil {
		in.t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(in.data, "config.toml"), []byte(settings), 0o600); err != nil {
		in.t.Fatal(err)
	}
}

// expect runs a command, whose output and exit must match a pattern and show no token.
func (in installation) expect(pattern string, args ...string) {
	in.t.Helper()
	cmd := in.command(args...)
	output, _ := cmd.CombinedOutput()
	if text := string(output) + cmd.ProcessState.String(); !regexp.MustCompile("(?s)"+pattern).MatchString(text) || strings.Contains(text, "s3cret") {
		in.t.Errorf("hmz %s does not match %s:\n%s", args, pattern, text)
	}
}

// collector serves a team that has a token, until the test ends.
func (in installation) collector(flags ...string) (url string) {
	in.configure("token = 's3cret'")
	server := in.command(append([]string{"serve", "--http", "127.0.0.1:0", "--grpc", ""}, flags...)...)
	if err := server.Start(); err != nil {
		in.t.Fatal(err)
	}
	in.t.Cleanup(func() { _ = server.Wait() })
	Eventually(in.t, "the server", func() bool { url = datadir.Server(in.data); return url != "" })
	return url
}

func TestRunAndStopReportToATeamsCollector(t *testing.T) {
	t.Parallel()
	team := install(t)
	laptop := install(t)
	url := team.collector()
	laptop.configure("server = '" + url + "'\ntoken = 'wrong'")
	laptop.expect(`could not send 1 session, kept in .*needs its token.*exit status 3$`, "run", "--", "/bin/sh", "-c", "exit 3")

	laptop.configure("server = '" + url + "'\ntoken = 's3cret'")
	agent, _ := laptop.launch("actor", `test "$HMZ_SERVER" = "`+url+`" && echo up && exec sleep 300`)
	Eventually(t, "the open turn", func() bool { return team.working() == 1 })
	laptop.expect(`1 succeeded\nexit status 0$`, "stop", "--run", "fleet", "--yes", "--reason", "enough")
	_ = agent.Wait()
	if agent.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM || team.working() != 0 {
		t.Errorf("it ended with %v, and %d agents work", agent.ProcessState, team.working())
	}
	team.expect(`failed \(3\)|exit 3`, "runs")
}

func TestSetupAndDoctorCheckATeamsCollectorAndItsToken(t *testing.T) {
	t.Parallel()
	laptop := install(t)
	url := install(t).collector("--ingest-only")
	laptop.expect(`report to http://127.0.0.1:4318.*only if it has the setting server.*needs its token`, "setup", "claude", "--server", url)

	laptop.configure("server = '" + url + "'\ntoken = 'wrong'")
	laptop.expect(`✗ \S+ refuses: this server needs its token`, "doctor")
	laptop.configure("server = '" + url + "'\ntoken = 's3cret'")
	laptop.expect(`✓ \S+ takes this machine's work.*✓ nothing is waiting.*✗ \S+ does not have the token`, "doctor")
}

func TestAHookRecordsThroughAProcessOfItsOwn(t *testing.T) {
	t.Parallel()
	team := install(t)
	laptop := install(t)
	laptop.configure("server = '" + team.collector() + "'\ntoken = 's3cret'")
	const question = `{"session_id":"%s","hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":"git push"}}`
	agent, _ := laptop.launch("actor", `printf '`+question+`' "${OTEL_RESOURCE_ATTRIBUTES##*hmz.launch.id=}" | sed 's/,host[^"]*//' >question; echo up; exec sleep 300`)
	Eventually(t, "the open turn", func() bool { return team.working() == 1 })
	hook := laptop.command("hook", "claude")
	hook.Stdin, _ = os.Open(filepath.Join(laptop.home, "question"))
	if hook.Run() != nil {
		t.Errorf("the hook ended with %v", hook.ProcessState)
	}
	Eventually(t, "the wait", func() bool {
		status, _ := team.command("status", "-A", "--json").Output()
		return strings.Contains(string(status), `"Bash: git push"`)
	})
	_ = agent.Process.Signal(syscall.SIGTERM)
	_ = agent.Wait()
}
