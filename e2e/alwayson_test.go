//go:build unix

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/hmz/hmz/internal/agent/autostart"
	"github.com/hmz/hmz/internal/config/datadir"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// freeAddress is one that servers can take from each other.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// startServer returns once the server listens. Its log is there once it has ended.
func (in installation) startServer(address string, flags ...string) (ended func() string) {
	server := in.command(append([]string{"serve", "--http", address, "--grpc", ""}, flags...)...)
	log, err := os.Create(filepath.Join(in.t.TempDir(), "log"))
	must(in.t, err)
	defer log.Close()
	server.Stderr = log
	must(in.t, server.Start())
	in.t.Cleanup(func() { _ = server.Wait() })
	read := func() string {
		text, _ := os.ReadFile(log.Name())
		return string(text)
	}
	Eventually(in.t, "the server", func() bool { return strings.Contains(read(), "listening") })
	return func() string {
		must(in.t, server.Wait())
		return read()
	}
}

func TestAServerThatASessionStartedEndsByItself(t *testing.T) {
	for because, c := range map[string]struct {
		idle  string
		cause func(in installation, address string)
	}{
		"idle for 1s":     {"1s", func(installation, string) {}},
		"folder is gone":  {"1h", func(in installation, _ string) { must(in.t, os.Rename(in.data, in.data+"-gone")) }},
		"takes its place": {"1h", func(in installation, address string) { in.startServer(address) }},
	} {
		t.Run(because, func(t *testing.T) {
			t.Parallel()
			in := install(t)
			address := freeAddress(t)
			ended := in.startServer(address, "--auto", "--idle", c.idle)
			c.cause(in, address)
			if log := ended(); !strings.Contains(log, because) || autostart.IsHeld(in.data) {
				t.Errorf("its log is %s", log)
			}
			if _, err := os.Stat(in.data); (err != nil) != (because == "folder is gone") {
				t.Errorf("of its folder: %v", err)
			}
		})
	}
}

func TestAServerIsNeededIfNoneRunsOrOnlyAnOlderOne(t *testing.T) {
	t.Parallel()
	in := install(t)
	if !autostart.IsNeeded(t.Context(), in.data) {
		t.Error("none is needed at first")
	}
	address := freeAddress(t)
	ended := in.startServer(address, "--auto")
	if autostart.IsNeeded(t.Context(), in.data) { // The test's program is older than hmz.
		t.Error("one is needed beside a newer one")
	}

	lease := filepath.Join(in.data, "server.lease")
	text, err := os.ReadFile(lease)
	must(t, err)
	must(t, os.WriteFile(lease, regexp.MustCompile(`"built":"\d+`).ReplaceAll(text, []byte(`"built":"2001`)), 0o600))
	if !autostart.IsNeeded(t.Context(), in.data) {
		t.Error("none is needed beside an older one")
	}
	in.startServer(address, "--auto")
	ended()
	Eventually(t, "the successor", func() bool { return datadir.Running(t.Context(), in.data) != "" })
}

func TestACommandThatIsKilledWithItsLauncherShowsAsEnded(t *testing.T) {
	t.Parallel()
	in := install(t)
	launcher := in.command("run", "--", "/bin/sh", "-c", "echo $$ > pid; exec /bin/sleep 100")
	must(t, launcher.Start())
	state := func() string { return gjson.Get(in.run("status", "-A", "--json"), "agents.0.state").Str }
	Eventually(t, "the command", func() bool { return state() == "working" })
	must(t, launcher.Process.Kill())
	_ = launcher.Wait()
	if state() != "working" {
		t.Errorf("while the command runs it is %s", state())
	}
	must(t, exec.Command("sh", "-c", "kill -9 $(cat "+in.home+"/pid)").Run())
	Eventually(t, "the end", func() bool { return state() == "ended" })
}

func TestTheProgramsOfACommandAreInItsTrace(t *testing.T) {
	t.Parallel()
	in := install(t)
	in.run("run", "--run", "r", "--", "/bin/sh", "-c", "/bin/sleep 2; true")
	in.run("collect", "--run", "r", "-o", "trace.json")
	trace, err := os.ReadFile(filepath.Join(in.home, "trace.json"))
	must(t, err)
	events := gjson.GetBytes(trace, "traceEvents")
	sleep := events.Get(`#(cat=="process")#|#(name%"sleep*")`)
	if length := time.Duration(sleep.Get("dur").Int()) * time.Microsecond; length <= 0 || length > time.Minute || !strings.Contains(sleep.Raw, "/bin/sleep 2") {
		t.Errorf("the program is %s, of %s", sleep.Raw, events.Raw)
	}
	for _, counter := range []string{"CPU (%)", "memory (MB)"} {
		if !events.Get(`#(ph=="C")#|#(name%"` + counter + ` · sleep*")`).Exists() {
			t.Errorf("there is no counter %s", counter)
		}
	}
}
