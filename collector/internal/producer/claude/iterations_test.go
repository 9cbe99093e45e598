package claude_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func TestIterationsAreBilledBesideTheAnswer(t *testing.T) {
	const s, opus, haiku = session("a"), "claude-opus-4-8", "claude-haiku-4-5"
	pass := func(kind, model string, input, output int) string {
		return fmt.Sprintf(`{"type":%q,"model":%q,"input_tokens":%d,"output_tokens":%d}`, kind, model, input, output)
	}
	declined := func(category string) string {
		return fmt.Sprintf(`{"type":"fallback","from":{"model":%q},"trigger":{"category":%q}}`, sonnet, category)
	}
	fallback := pass("fallback_message", opus, 10, 50)
	for name, c := range map[string]struct {
		block      string
		iterations []string
		want       map[string]string
	}{
		"a compaction": {
			done, []string{pass("compaction", "", 9000, 300), pass("message", "", 10, 50)}, map[string]string{sonnet: "9010/350"},
		},
		"the passes of a server's tool": {
			done, []string{pass("message", sonnet, 4, 20), pass("message", sonnet, 6, 30)}, map[string]string{sonnet: "10/50"},
		},
		"two attempts that were declined midway": {
			done, []string{pass("message", sonnet, 700, 8), pass("fallback_message", haiku, 600, 3), fallback},
			map[string]string{sonnet: "700/8", haiku: "600/3", opus: "10/50"},
		},
		"a free refusal": {
			declined("cyber"), []string{pass("message", sonnet, 700, 0), fallback}, map[string]string{opus: "10/50"},
		},
		"a billed refusal": {
			declined("bio"), []string{pass("message", sonnet, 700, 0), fallback}, map[string]string{sonnet: "700/0", opus: "10/50"},
		},
	} {
		m := hmztest.New(t)
		line := func(at float64, block string) string {
			return strings.Replace(s.response(at, "1", block, "end_turn", 50), `"usage":{`, `"usage":{"iterations":[`+strings.Join(c.iterations, ",")+`],`, 1)
		}
		m.Import(m.Write(s.path(), s.prompt(0, "Go."), line(1, c.block), line(2, done)))
		m.Log(resource, hmztest.Span{}, "claude_code.api_request", 3, usage("1", "sdk", 50)) // It names the model that was asked.
		got := map[string]string{}
		for _, row := range m.Status().Models {
			got[row.Model] = fmt.Sprint(row.Tokens.Input, "/", row.Tokens.Output)
		}
		expect(t, name, got, c.want)
	}
}

func TestAnUnknownIterationIsWarnedOf(t *testing.T) {
	const s = session("a")
	m := hmztest.New(t)
	line := strings.Replace(s.answer(1, "1", 50), `"usage":{`, `"usage":{"iterations":[{"type":"rehearsal","input_tokens":9},{"type":"message"}],`, 1)
	m.Import(m.Write(s.path(), s.prompt(0, "Go."), with(line, `"version":"9.8.7"`)))
	warnings := strings.Join(m.Status().Warnings, "\n")
	if !strings.Contains(warnings, "9.8.7") {
		t.Errorf("the warnings do not name the version: %q", warnings)
	}
}
