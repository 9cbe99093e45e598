//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/config/datadir"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// sayIn appends a prompt and an answer of $0.15 to a transcript.
func (in installation) sayIn(project, session string, n int) {
	head := fmt.Sprintf(`{"sessionId":%q,"cwd":"/work/%s","timestamp":%q,`, session, project, time.Now().UTC().Format(time.RFC3339Nano))
	in.append(".claude/projects/-"+project+"/"+session+".jsonl",
		head+fmt.Sprintf(`"type":"user","uuid":"u%s%d","message":{"role":"user","content":"Private words."}}`+"\n", session, n)+
			head+fmt.Sprintf(`"type":"assistant","uuid":"a%s%d","message":{"id":"msg_%[1]s%[2]d","model":"claude-sonnet-4-5",`+
			`"stop_reason":"end_turn","usage":{"output_tokens":10000},"content":[]}}`+"\n", session, n))
}

func (in installation) login(url, token string, flags ...string) string {
	login := in.command(append([]string{"login", url}, flags...)...)
	login.Stdin = strings.NewReader("\ufeff" + strings.TrimSpace(token) + "\r\n")
	said, err := login.CombinedOutput()
	if err != nil {
		in.t.Fatalf("%v: %s", err, said)
	}
	return string(said)
}

func TestALaptopCatchesUpAfterAnOutageAndSaysWhatIsWaitingMeanwhile(t *testing.T) {
	t.Parallel()
	team, first, second := install(t), install(t), install(t)
	address := freeAddress(t)
	url := "http://" + address
	server, _ := team.serveUntilTheEnd("--http", address)
	first.configure("# Mine.\n[alerts]\nday_budget = 50\n")
	first.sayIn("shop", "a", 1)
	first.sayIn("diary", "b", 1)
	second.sayIn("shop", "c", 1)

	first.expect(`would get:.*/work/shop +1 +\$0.15.*Not sent: any prompt.*1 other session`, "login", url, "--projects", "shop", "--dry-run")
	first.expect(`no token on stdin.*exit status 1`, "login", url, "--projects", "shop")
	first.login(url, team.run("token", "create", "first"), "--projects", "shop")
	second.login(url, team.run("token", "create", "second"), "--projects", "*", "--share", "text")
	first.expect(`Sent 1 session`, "sync")
	second.expect(`Read .*Sent 1 session`, "import")
	first.expect(`first +.*\$0.15.*second +.*\$0.15.*\$0.30`, "cost", "--team", "--by", "user")
	first.expect(`^Nothing matches`, "search", "--team", "Private")
	second.expect(`Private words`, "search", "--team", "Private")
	if settings, _ := os.ReadFile(filepath.Join(first.data, "config.toml")); !strings.HasSuffix(string(settings), "# Mine.\n[alerts]\nday_budget = 50\n") {
		t.Errorf("the settings are now %s", settings)
	}

	must(t, server.Process.Signal(os.Interrupt))
	Eventually(t, "the outage", func() bool { return datadir.Server(team.data) == "" })
	first.sayIn("shop", "a", 2)
	first.expect(`could not send 1 session.*cannot reach.*exit status 1`, "sync")
	first.expect(`✗ cannot reach.*✗ waiting to be sent: 1 session .*, since .*2 problems`, "doctor")
	first.expect(`\$0.45.*exit status 0`, "cost")
	first.expect(`could not send 1 session.*exit status 0`, "run", "--", "/bin/true")

	team.serveUntilTheEnd("--http", address)
	first.serveUntilTheEnd()
	Eventually(t, "the catching up", func() bool { return team.totals().Requests == 3 })
	first.expect(`first +member +\S+ \S+ ago .*\$0.30`, "team")

	team.expect(`Revoked 1 token`, "token", "revoke", "second")
	second.expect(`has been revoked.*exit status 1`, "cost", "--team")
	team.expect(`first +member +\S+ \S+ +-\n.*second +member +\S+ \S+ +2`, "token", "list")
	first.expect(`Removed 1 session`, "withdraw", "--project", "shop")
	first.expect(`Logged out`, "logout")
	first.expect(`--team needs a team.*exit status 2`, "cost", "--team")
	if got := team.totals().Requests; got != 1 {
		t.Errorf("the team is left with %d requests", got)
	}
}

func TestWithItsServerDownAMachineReadsItsOwnWorkAsAFloor(t *testing.T) {
	t.Parallel()
	laptop := install(t)
	address := freeAddress(t)
	laptop.configure("server = '" + address + "'")
	laptop.sayIn("shop", "a", 1)
	laptop.expect(`≥\$0.15.*only this machine's work: cannot reach.*exit status 0`, "cost")
	laptop.expect(`exit status 1`, "explain", "--max-cost", "5")
	laptop.expect(`cannot reach.*exit status 1`, "cost", "--server", address)
}

func TestAJobFlushesBeforeItExitsAndIsNotExpectedBack(t *testing.T) {
	t.Parallel()
	team, job := install(t), install(t)
	token := strings.TrimSpace(team.run("token", "create", "ci", "--role", "reporter"))
	_, url := team.serveUntilTheEnd()
	a := job.startAgent("", "HMZ_TEAM="+url, "HMZ_TEAM_TOKEN="+token, "HMZ_TEAM_PROJECTS=*")
	a.report(t, 7)
	a.finish(t)
	people := team.run("team", "--json")
	if got := team.totals().Tokens.Output; got != 7 || a.stderr.Len() > 0 || gjson.Get(people, "users.0.laptops.#").Int() != 0 {
		t.Errorf("the team has %d tokens and %s, and the job said %q", got, people, a.stderr)
	}
}
