package text_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/ui/text"
)

func TestTheOverviewCallsAnAgentByItsNameIfItHasOne(t *testing.T) {
	for agent, want := range map[string]string{"reviewer": "reviewer", "codex · gpt-6 · high": "codex", "": "codex"} {
		live := report.Agent{Name: agent, Title: "Now", Activity: report.Activity{State: report.Working, CLI: "codex"}}
		past := report.ListedSession{Agent: agent, CLI: "codex", Title: "Before"}
		overview := &text.Overview{
			Rows:     5,
			Cost:     new(report.Cost),
			Active:   &report.Status{Agents: []report.Agent{live}},
			Sessions: &report.Sessions{Total: 1, Sessions: []report.ListedSession{past}},
		}
		var out strings.Builder
		if err := text.PrintOverview(&out, overview); err != nil {
			t.Fatal(err)
		}
		if !regexp.MustCompile(`(?s)working +` + want + ` +Now.* ago +` + want + ` +Before`).MatchString(out.String()) {
			t.Errorf("the agent %q is not called %q in:\n%s", agent, want, &out)
		}
	}
}
