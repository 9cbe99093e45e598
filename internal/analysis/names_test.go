package analysis_test

import (
	"testing"

	"github.com/hmz/hmz/internal/analysis"
	"github.com/hmz/hmz/internal/model"
)

func TestServerOf(t *testing.T) {
	for tool, want := range map[string]string{
		"mcp__context7__resolve-library-id": "context7",
		"mcp__my_db__run__query":            "my_db",
		"mcp_github_create_issue":           "github",
		"my_db__query":                      "my_db",
		"github-mcp-server-search_code":     "github-mcp-server",
		"apply_patch":                       "",
		"list_mcp_resources":                "",
		"mcp_tool":                          "",
		"mcp__":                             "",
		"__init__":                          "",
	} {
		call := &model.Item{Name: tool, ToolCall: new(model.ToolCall)}
		if got := analysis.ServerOf(call); got != want {
			t.Errorf("%s: got %q, want %q", tool, got, want)
		}
	}
}

func TestSeriesOf(t *testing.T) {
	for id, want := range map[string]string{
		"nightly-2026-12-24": "nightly-",
		"e2e-tests-412-2":    "e2e-tests-",
		"test-py312/88":      "test-py312/",
		"pr_fe3a9c1_linux":   "pr_",
		"weekly-monday":      "weekly-",
		"build42":            "build",
		"夜間-7":               "夜間-",
		"9120034":            "",
		"nightly":            "",
	} {
		if got := analysis.SeriesOf(id); got != want {
			t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
}
