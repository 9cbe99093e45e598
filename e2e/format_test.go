package e2e

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// pinned holds stores of format 1, and the reports that the release which wrote them gave.
// Its write.sh says how they were made.
const pinned = "testdata/format-1"

// pinnedMachine begins the name of each of their cursors.
const pinnedMachine = "devbox:/home/dev"

func readPinned(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(pinned, name))
	must(t, err)
	if filepath.Ext(name) != ".gz" {
		return data
	}
	inflating, err := gzip.NewReader(bytes.NewReader(data))
	must(t, err)
	data, err = io.ReadAll(inflating)
	must(t, err)
	return data
}

// installPinned makes a home with the pinned settings and no transcripts.
func installPinned(t *testing.T) installation {
	in := install(t)
	must(t, os.MkdirAll(in.data, 0o700))
	must(t, os.WriteFile(filepath.Join(in.data, "config.toml"), readPinned(t, "config.toml"), 0o600))
	return in
}

// machine is what takes the place of pinnedMachine.
func (in installation) machine() string {
	host, err := os.Hostname()
	must(in.t, err)
	return host + ":" + in.home
}

func installPinnedSQLite(t *testing.T) installation {
	return installPinned(t).withPinnedSQLite()
}

func (in installation) withPinnedSQLite() installation {
	t := in.t
	must(t, exec.Command("tar", "-xzf", filepath.Join(pinned, "data.tar.gz"), "--no-same-owner", "--touch", "-C", in.data).Run())
	db, err := sql.Open("sqlite", filepath.Join(in.data, "hmz.db"))
	must(t, err)
	_, err = db.Exec("UPDATE cursors SET path = replace(path, ?, ?)", pinnedMachine, in.machine())
	must(t, err)
	must(t, db.Close())
	return in
}

// checkPinnedReports holds today's reports to the release's, at the stage "stored" or "resumed".
func (in installation) checkPinnedReports(stage string, flags ...string) {
	in.run(append(strings.Fields("collect -A --end 2026-08-20T09:05:00Z -o trace.json"), flags...)...)
	trace, err := os.ReadFile(filepath.Join(in.home, "trace.json"))
	must(in.t, err)
	for name, report := range map[string]string{
		"cost":   in.run(append(strings.Fields("cost -A --by session,agent,model,workspace --json"), flags...)...),
		"status": in.run(append(strings.Fields("status -A --at 2026-08-20T09:05:00Z --json"), flags...)...),
		"trace":  string(trace),
	} {
		host, _, _ := strings.Cut(in.machine(), ":")
		report = strings.NewReplacer(`"host": "`+host+`"`, `"host": "devbox"`, `"host":"`+host+`"`, `"host":"devbox"`).Replace(report)
		var got, want any
		must(in.t, json.Unmarshal([]byte(report), &got))
		must(in.t, json.Unmarshal(readPinned(in.t, stage+"-"+name+".json.gz"), &want))
		switch name {
		case "cost":
			dropUnusedPriceWarnings(got.(map[string]any))
		case "trace":
			dropLaterPrompts(got.(map[string]any))
			renameSilentAnswers(want.(map[string]any))
			renameSilentAnswers(got.(map[string]any))
		}
		checkContains(in.t, stage+" "+name, got, want)
	}
}

// dropUnusedPriceWarnings takes out the warnings, which the release did not give, about the pinned
// prices that no request uses.
func dropUnusedPriceWarnings(cost map[string]any) {
	cost["warnings"] = slices.DeleteFunc(cost["warnings"].([]any), func(warning any) bool {
		return strings.Contains(warning.(string), "matches no model")
	})
}

// renameSilentAnswers gives one name to the responses with no text. The release took some that
// only call a tool for answers.
func renameSilentAnswers(trace map[string]any) {
	for _, item := range trace["traceEvents"].([]any) {
		if event := item.(map[string]any); event["name"] == "say" {
			event["name"] = "think"
		}
	}
}

// dropLaterPrompts takes out of a trace the prompts that arrived during a turn, which the release did not read.
func dropLaterPrompts(trace map[string]any) {
	events := trace["traceEvents"].([]any)
	count := len(events)
	events = slices.DeleteFunc(events, func(item any) bool {
		event := item.(map[string]any)
		return event["cat"] == "event" && strings.HasPrefix(event["name"].(string), "prompt: ")
	})
	trace["traceEvents"] = events
	other := trace["otherData"].(map[string]any)
	total, _ := strconv.Atoi(other["slices"].(string)) // Anything else fails the comparison.
	other["slices"] = strconv.Itoa(total - (count - len(events)))
}

// checkContains compares JSON values, and allows got to have more keys.
func checkContains(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for key := range want {
			checkContains(t, path+"."+key, members[key], want[key])
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			t.Errorf("%s has %d items, want %d", path, len(items), len(want))
			return
		}
		for i := range want {
			checkContains(t, fmt.Sprintf("%s[%d]", path, i), items[i], want[i])
		}
	default:
		if got != want {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}

// checkResumes lets the transcripts grow. A reader that has been mended since reads its files again,
// and any other goes on from its saved state. Nothing may count twice.
func (in installation) checkResumes(flags ...string) {
	read := map[string]string{}
	for _, file := range txtar.Parse(readPinned(in.t, "home.txtar")).Files {
		read[file.Name] = string(file.Data)
	}
	for _, file := range txtar.Parse(readPinned(in.t, "later.txtar")).Files {
		in.append(file.Name, read[file.Name]+string(file.Data))
	}
	in.run(append([]string{"import"}, flags...)...)
	in.checkPinnedReports("resumed", flags...)
}

func TestAStoreOfFormat1GivesTheSameReports(t *testing.T) {
	t.Parallel()
	installPinnedSQLite(t).checkPinnedReports("stored")
}

func TestTranscriptsThatFormat1ReadCountOnce(t *testing.T) {
	t.Parallel()
	installPinnedSQLite(t).checkResumes()
}

func TestCountersOutlastAnUpgradeFromFormat1(t *testing.T) {
	t.Parallel()
	_, url := installPinnedSQLite(t).serveUntilTheEnd()
	_, metrics := get(t, url+"/metrics")
	for counter := range strings.Lines(string(readPinned(t, "counters.txt"))) {
		if !strings.Contains(metrics, counter) {
			t.Errorf("the metrics lack %s", counter)
		}
	}
}

func TestAMessageThatFormat1QueuedIsDelivered(t *testing.T) {
	t.Parallel()
	in := installPinnedSQLite(t)
	letters, err := filepath.Glob(filepath.Join(in.data, "control", "*", "*.letter"))
	must(t, err)
	for _, path := range letters {
		text, err := os.ReadFile(path)
		must(t, err)
		unexpired := regexp.MustCompile(`"\d{4}-`).ReplaceAll(text, []byte(`"2199-`))
		must(t, os.WriteFile(path, unexpired, 0o600))
	}
	hook := in.command("hook", "claude")
	hook.Stdin = strings.NewReader(`{"hook_event_name": "Stop", "session_id": "claude-1"}`)
	reply, err := hook.Output()
	if err != nil || !strings.Contains(string(reply), "Leave the migrations alone.") {
		t.Errorf("the hook replies %q, %v", reply, err)
	}
}
