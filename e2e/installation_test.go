package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config/datadir"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An installation runs hmz as separate processes on one scratch home.
type installation struct {
	t          *testing.T
	home, data string
}

func install(t *testing.T) installation {
	folder := t.TempDir()
	return installation{t, folder, filepath.Join(folder, "data")}
}

func (in installation) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(in.t.Context(), "hmz", args...)
	cmd.Dir = in.home
	cmd.Env = []string{"HOME=" + in.home, "HMZ_HOME=" + in.data, "HMZ_AUTOSTART=false", "GORACE=atexit_sleep_ms=0 halt_on_error=1"}
	return cmd
}

// run returns the output of a command that must succeed.
func (in installation) run(args ...string) string {
	in.t.Helper()
	cmd := in.command(args...)
	cmd.Stderr = in.t.Output()
	output, err := cmd.Output()
	if err != nil {
		in.t.Fatalf("hmz %v: %v", args, err)
	}
	return string(output)
}

// append adds text to a file in the home.
func (in installation) append(name, text string) {
	path := filepath.Join(in.home, name)
	must(in.t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(in.t, err)
	_, err = file.WriteString(text)
	must(in.t, errors.Join(err, file.Close()))
}

func (in installation) serve() (server *exec.Cmd, url string) {
	_ = os.Remove(datadir.ServerFile(in.data))
	server = in.command("serve", "--http", "127.0.0.1:0", "--grpc", "")
	if err := server.Start(); err != nil {
		in.t.Fatal(err)
	}
	Eventually(in.t, "the server", func() bool { url = datadir.Server(in.data); return url != "" })
	return server, url
}

// serveUntilTheEnd starts a server that is ready, and must stop cleanly when the test ends.
func (in installation) serveUntilTheEnd(flags ...string) (server *exec.Cmd, url string) {
	if !slices.Contains(flags, "--http") {
		flags = append(flags, "--http", "127.0.0.1:0")
	}
	server = in.command(append([]string{"serve", "--grpc", ""}, flags...)...)
	server.Cancel = func() error { _ = server.Process.Signal(os.Interrupt); return os.ErrProcessDone }
	server.Stderr = in.t.Output()
	must(in.t, server.Start())
	in.t.Cleanup(func() { must(in.t, server.Wait()) })
	Eventually(in.t, "the server", func() bool {
		url = datadir.Server(in.data)
		return url != "" && statusOf(in.t, url+"/readyz") == http.StatusOK
	})
	return server, url
}

func (in installation) totals() report.Totals {
	var status report.Status
	text, err := in.command("status", "-A", "--json").Output()
	if err == nil {
		err = json.Unmarshal(text, &status)
	}
	if err != nil {
		in.t.Fatal(err)
	}
	return status.Totals
}

// post sends the nth batch, a turn with one request, and reports whether it was acknowledged.
func post(url string, n int) bool {
	turn := Turn(fmt.Sprint("turn ", n), "actor", fmt.Sprint("session ", n/20), float64(n), float64(n)+0.9)
	response, err := http.Post(url+"/v1/traces", "application/json", strings.NewReader(Traces(nil, turn, turn.Chat("claude-sonnet-4-5", turn.Start, turn.End, 100, 7))))
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func get(t *testing.T, url string) (status int, body string) {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(text)
}

func statusOf(t *testing.T, url string) int {
	t.Helper()
	status, _ := get(t, url)
	return status
}
