//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/api/report"
)

// fakeCline says that it has started, and ends when its input does.
const fakeCline = "#!/bin/sh\necho up\nread -r line\nexit 0\n"

// clineTurn writes a session of Cline with one turn, which begins now.
func (in installation) clineTurn(session, folder, prompt string, output int) {
	now := time.Now()
	base := filepath.Join(in.home, ".cline", "data", "sessions", session, session)
	must(in.t, os.MkdirAll(filepath.Dir(base), 0o700))
	manifest := fmt.Sprintf(`{"session_id":%q,"started_at":%q,"cwd":%q,"workspace_root":%[3]q}`,
		session, now.Format(time.RFC3339Nano), folder)
	must(in.t, os.WriteFile(base+".json", []byte(manifest), 0o600))
	messages := fmt.Sprintf(`{"agent":"lead","sessionId":%q,"messages":[
		{"id":"u","role":"user","content":%q,"ts":%d},
		{"id":"a","role":"assistant","content":"Done.","ts":%[3]d,"metrics":{"inputTokens":9,"outputTokens":%d}}]}`,
		session, prompt, now.UnixMilli(), output)
	must(in.t, os.WriteFile(base+".messages.json", []byte(messages), 0o600))
}

func TestRunLabelsTheTurnsOfACLIThatOnlyWritesFiles(t *testing.T) {
	t.Parallel()
	type turn struct {
		folder, prompt string
		output         int
	}
	for name, test := range map[string]struct {
		turns   []turn
		want    int64
		warning string
	}{
		"the only one in its folder":  {turns: []turn{{"shop", "Typed later.", 1}, {"other", "Go.", 20}}, want: 1},
		"the one that has its prompt": {turns: []turn{{"shop", "Stop.", 1}, {"shop", "Go.", 20}}, want: 20},
		"none of two that are alike":  {turns: []turn{{"shop", "Go.", 1}, {"shop", "Go.", 20}}, warning: "2 sessions of cline"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in := install(t)
			root, err := filepath.EvalSymlinks(t.TempDir())
			must(t, err)
			program := filepath.Join(root, "cline")
			must(t, os.WriteFile(program, []byte(fakeCline), 0o700))
			shop := filepath.Join(root, "shop")
			must(t, os.Mkdir(shop, 0o700))
			in.clineTurn("earlier", shop, "Go.", 300)

			var warnings strings.Builder
			cmd := in.command("run", "--agent", "critic", "--run", "nightly", "--", program, "Go.")
			cmd.Dir = shop
			cmd.Stderr = &warnings
			input, err := cmd.StdinPipe()
			must(t, err)
			output, err := cmd.StdoutPipe()
			must(t, err)
			must(t, cmd.Start())
			_, err = output.Read(make([]byte, 1))
			must(t, err)
			for i, turn := range test.turns {
				in.clineTurn(fmt.Sprint("session-", i), filepath.Join(root, turn.folder), turn.prompt, turn.output)
			}
			must(t, input.Close())
			must(t, cmd.Wait())

			var status report.Status
			in.readJSON(&status, "status", "--run", "nightly")
			if got := status.Totals.Tokens.Output; got != test.want || len(status.Agents) != 1 || status.Agents[0].Name != "critic" {
				t.Errorf("the run has %d tokens of output, want %d; its agents are %+v", got, test.want, status.Agents)
			}
			if got := warnings.String(); !strings.Contains(got, test.warning) || test.warning == "" && got != "" {
				t.Errorf("it warns %q, want %q", got, test.warning)
			}
		})
	}
}
