package text

import (
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/hmz/hmz/internal/api/report"
)

// saidEverywhere is a conversation that has one text in every place that takes an agent's text.
func saidEverywhere(text string) *report.Conversation {
	turn := report.Turn{Number: 1, Asides: []report.Aside{{Kind: report.AsideError, Title: text, Text: text}}}
	for _, kind := range []string{"prompt", "reasoning", "text", "tool_call", "tool_result"} {
		turn.Parts = append(turn.Parts, report.Part{Kind: kind, Text: text, Name: text, Title: text})
	}
	turn.Parts = append(turn.Parts, report.Part{Kind: "tool_call", Key: "edit", Edits: []report.Edit{{Path: text, Diff: text}}})
	outer := turn
	outer.Subagents = []report.Subagent{{Title: text, TotalTurns: 1, Turns: []report.Turn{turn}}}
	return &report.Conversation{Title: text, Branch: text, Turns: []report.Turn{outer, {Number: 2}}}
}

func rendered(t *testing.T, text string) string {
	trusting := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	var page strings.Builder
	err := trusting.Convert([]byte(Screen{}.Markdown(saidEverywhere(text), true)), &page)
	if err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func FuzzExportedMarkdownAddsNoMarkupAndLoadsNothing(f *testing.F) {
	for _, text := range []string{
		"<img src=x>",
		"![plot](plot.png)",
		"[go](javascript:x)",
		"![plot][1]\n\n[1]: plot.png",
		"```\n<img src=x>",
		"```\n```\n<img src=x>",
		"~~~\n````\n<img src=x>\n~~~\n<img src=x>",
		"- ```\n<img src=x>\n```\n<img src=x>",
		"`a\n`<img src=x>`",
		"\\`<img src=x>`",
		"| a | b |\n|-|-|\n| `x | <img src=x>` |",
		"\r<img src=x>",
		"<!--",
	} {
		f.Add(text)
	}
	// A bare address becomes a link that shows where it leads.
	address := regexp.MustCompile(`(?i)://|www\.|@`)
	f.Fuzz(func(t *testing.T, text string) {
		page := rendered(t, text)
		hasLink := strings.Contains(page, "<a ") && !address.MatchString(text)
		if hasLink || strings.Contains(page, "<img") || strings.Contains(page, "<!--") || !strings.Contains(page, "<h2>Turn 2</h2>") {
			t.Errorf("%q became:\n%s", text, page)
		}
	})
}

func TestExportedMarkdownKeepsEmphasisAndCode(t *testing.T) {
	page := rendered(t, "It is **fixed** in `a<b`.\n\n```go\nif a < b {\n```")
	for _, want := range []string{"<strong>fixed</strong>", "<code>a&lt;b</code>", `<code class="language-go">if a &lt; b {`} {
		if !strings.Contains(page, want) {
			t.Errorf("%s is missing from:\n%s", want, page)
		}
	}
}

func TestAConversationCannotControlTheTerminal(t *testing.T) {
	c := saidEverywhere("\x1b]52;c;eA==\a\x1b[2J\u009b\rplain")
	for _, full := range []bool{false, true} {
		for _, page := range []string{Screen{Width: 60}.Conversation(c, full), Screen{}.Markdown(c, full)} {
			if strings.ContainsAny(page, "\x1b\a\u009b\r") || !strings.Contains(page, "plain") {
				t.Errorf("%q", page)
			}
		}
	}
}
