//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/hmz/hmz/internal/agent/doctor"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestWhatIsSkippedShowsInDoctorAndThroughAServer(t *testing.T) {
	t.Parallel()
	in := install(t)
	response := func(kind, version string, at float64) string {
		return fmt.Sprintf(`{"type":%[1]q,"version":%[2]q,"sessionId":"a","uuid":%[2]q,"timestamp":%[3]q,"cwd":"/shop",`+
			`"message":{"id":%[2]q,"model":"claude-sonnet-4-5","content":[],"usage":{"output_tokens":7}}}`+"\n",
			kind, version, hmztest.Stamp(at))
	}
	in.append(".claude/projects/-shop/a.jsonl", response("assistant", "2.1.0", 0))
	in.expect(`found 1 file; version last seen: 2\.1\.0; nothing skipped.*exit status 0$`, "doctor")

	in.append(".claude/projects/-shop/a.jsonl", response("reply_v9", "9.1.0", 1))
	in.expect(`version last seen: 9\.1\.0\n +✗ claude 9\.1\.0 wrote usage [^\n]* 1 record \(reply_v9\).*exit status 1$`, "doctor")

	output, _ := in.command("doctor", "--json").Output() // It has found a problem.
	var report doctor.Report
	must(t, json.Unmarshal(output, &report))
	hmztest.HoldToSchema(t, "doctor", json.RawMessage(output))
	if len(report.CLIs) != 1 || report.CLIs[0].Version != "9.1.0" || len(report.CLIs[0].Skipped) != 1 {
		t.Errorf("%s", output)
	}

	_, url := in.serveUntilTheEnd()
	in.expect(`cost at least.*exit status [1-9]$`, "explain", "-A", "--max-cost", "100", "--server", url)
	in.expect(`warning: claude 9\.1\.0 wrote usage`, "cost", "-A", "--server", url)
}
