package collector_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage"
	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

// conversation is a Claude Code session with a title and a call that is yet to end. Its texts have a mark.
func conversation(session, mark string, at time.Time) []string {
	head := fmt.Sprintf(`{"sessionId":%q,"cwd":"/shop","timestamp":%q,`, session, at.UTC().Format(time.RFC3339))
	return []string{
		head + fmt.Sprintf(`"type":"user","uuid":"u%s","message":{"role":"user","content":"Ask %s"}}`, session, mark),
		head + fmt.Sprintf(`"type":"assistant","uuid":"a%s","message":{"id":"msg_%[1]s","model":"claude-sonnet-4-5","usage":{"output_tokens":7},`+
			`"content":[{"type":"tool_use","id":"t%[1]s","name":"Agent","input":{"description":"Do %s"}}]}}`, session, mark),
		fmt.Sprintf(`{"type":"ai-title","sessionId":%q,"aiTitle":"About %s"}`, session, mark),
	}
}

// onDisk reports whether a text is anywhere in the data folder, or in what its blocks and summaries unpack to.
func onDisk(t *testing.T, m *Machine, text string) bool {
	t.Helper()
	var all bytes.Buffer
	_, _ = m.WriteTrace(&all, "format=json") // With nothing stored there is no trace.
	_ = json.NewEncoder(&all).Encode([]any{m.Status(), m.Runs()})
	files, _ := filepath.Glob(filepath.Join(m.Settings.Home, "hmz.db*"))
	for _, file := range files {
		// Closing one of the store's files here would release its locks.
		content, err := exec.Command("cat", file).Output()
		if err != nil {
			t.Skip("there is no cat:", err)
		}
		all.Write(content)
	}
	return bytes.Contains(all.Bytes(), []byte(text))
}

func TestPruningLeavesNoTextEvenAfterAFileIsReadAgain(t *testing.T) {
	for _, keepCosts := range []bool{true, false} {
		m := New(t)
		old := m.Write(".claude/projects/-shop/old.jsonl", conversation("old", "zebras", time.Now().AddDate(0, -3, 0))...)
		m.Write(".claude/projects/-shop/new.jsonl", conversation("new", "yaks", time.Now())...)
		m.Import()
		if !onDisk(t, m, "zebras") {
			t.Fatal("the text was never stored")
		}
		if _, err := m.Collector.Prune(t.Context(), storage.Pruning{Before: model.TimeOf(time.Now().AddDate(0, -1, 0)), KeepCosts: keepCosts}); err != nil {
			t.Fatal(err)
		}
		for _, when := range []string{"pruned", "read again"} {
			want := int64(7)
			if keepCosts {
				want = 14
			}
			if got := m.Status().Totals.Tokens.Output; onDisk(t, m, "zebras") || !onDisk(t, m, "yaks") || got != want {
				t.Errorf("keeping costs %t, %s: old text %t, %d tokens", keepCosts, when, onDisk(t, m, "zebras"), got)
			}
			if err := os.Chtimes(old, time.Time{}, time.Now().Add(time.Second)); err != nil {
				t.Fatal(err)
			}
			m.Import()
		}
	}
}

func TestRetentionHoldsForWhatIsFirstRead(t *testing.T) {
	m := New(t)
	m.Write("data/config.toml", "[retention]", `text = "30 days"`, `work = "1 year"`)
	m.Write(".claude/projects/-shop/a.jsonl", conversation("a", "zebras", time.Now().AddDate(-2, 0, 0))...)
	m.Write(".claude/projects/-shop/b.jsonl", conversation("b", "zebras", time.Now().AddDate(0, -3, 0))...)
	m.Write(".claude/projects/-shop/c.jsonl", conversation("c", "yaks", time.Now())...)
	ahead := m.Write(".claude/projects/-shop/d.jsonl", conversation("d", "zebras", time.Now().AddDate(5, 0, 0))...)
	if err := os.Chtimes(ahead, time.Time{}, time.Now().AddDate(-2, 0, 0)); err != nil {
		t.Fatal(err)
	}
	m.Import()
	if got := m.Status().Totals.Tokens.Output; onDisk(t, m, "zebras") || !onDisk(t, m, "yaks") || got != 14 {
		t.Errorf("old text %t, %d tokens", onDisk(t, m, "zebras"), got)
	}
}

func TestNoContentTakesEffectAtOnce(t *testing.T) {
	m := New(t)
	m.Write("data/config.toml", `content = "none"`)
	m.Write(".claude/projects/-shop/a.jsonl", conversation("a", "zebras", time.Now())...)
	m.Import()
	m.Send(nil, Turn("1", "actor", "s", 0, 9).With(Attrs{"gen_ai.input.messages": "zebras"}))
	if onDisk(t, m, "zebras") || m.Status().Totals.Turns != 2 {
		t.Errorf("text %t, %d turns", onDisk(t, m, "zebras"), m.Status().Totals.Turns)
	}
}

func TestNoCutLeavesThePartOfASecret(t *testing.T) {
	m := New(t)
	for _, padding := range []int{50, 60, 70, 32<<10 - 40, 64<<10 - 40} {
		session := fmt.Sprint("s", padding)
		mark := strings.Repeat("x", padding) + " https://me:zebras-in-a-password-that-is-long@example.com/r"
		m.Write(".claude/projects/-shop/"+session+".jsonl", conversation(session, mark, time.Now())...)
	}
	m.Import()
	if onDisk(t, m, "me:z") || !onDisk(t, m, "me:[masked]") {
		t.Error("the password is stored, or nothing is")
	}
}

func TestWhatCannotBeReadMakesItsTotalsFloors(t *testing.T) {
	m := New(t)
	m.Write(".claude/projects/-shop/a.jsonl", conversation("a", "", time.Now())...)
	// No permission stops root, but a damaged archive stops anyone.
	damaged := m.Write(".claude/projects/-other/b.jsonl", "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x00\xff\xff\xff\xff")
	m.Import()
	all := m.Cost()
	shop := m.Cost("workspace=/shop")
	if !all.Totals.IsFloor || !strings.Contains(fmt.Sprint(all.Warnings), damaged) || shop.Totals.IsFloor || len(shop.Warnings) > 0 {
		t.Errorf("everything has %q, and the shop %q", all.Warnings, shop.Warnings)
	}
	if err := m.Explain().Check(report.Limits{Cost: new(model.Dollars(5))}); err == nil {
		t.Error("a floor passes a limit")
	}
	m.Write(".claude/projects/-other/b.jsonl", conversation("b", "", time.Now())...)
	m.Import()
	if m.Cost().Totals.IsFloor {
		t.Error("it is a floor once the file is readable")
	}
}
