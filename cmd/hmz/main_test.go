package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// TestMain puts this binary on the PATH as hmz.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"hmz": main}) }

// TestScripts runs the command lines in testdata. Each script has run.json, the
// OTLP of a short run, and the command "exits CODE ARGS...".
func TestScripts(t *testing.T) {
	actor := Turn("1", "actor", "s1", 0, 60)
	reviewer := Turn("2", "=cmd|'/c calc'!A1\x1b[2J\u009b", "s2", 61, 90)
	recording := Traces(Attrs{"hmz.run.id": "nightly", "hmz.workspace": "/shop"},
		actor, actor.Chat("claude-sonnet-4-5", 1, 5, 100_000, 2000), actor.Tool("Bash", `{"command":"make"}`, 6, 9),
		reviewer, reviewer.Chat("house-model", 62, 65, 500, 50))
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "HOME="+env.WorkDir, "HMZ_HOME="+filepath.Join(env.WorkDir, "data"), "HMZ_AUTOSTART=false", "TZ=UTC", "GORACE=atexit_sleep_ms=0")
			return os.WriteFile(filepath.Join(env.WorkDir, "run.json"), []byte(recording), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			code := 0
			if failure, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
				code = failure.ExitCode()
			}
			if strconv.Itoa(code) != args[0] {
				ts.Fatalf("the exit code is %d", code)
			}
		}},
	})
}
