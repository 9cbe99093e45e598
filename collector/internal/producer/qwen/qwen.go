// Package qwen reads Qwen Code: its chats, its subagents' logs and its telemetry.
package qwen

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/otlp"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

const cli = "qwen"

// Producer is Qwen Code.
var Producer = producer.Producer{
	Name:    cli,
	Resume:  "qwen --resume ",
	Sources: []*producer.Source{chats},
	Dialect: otlp.Dialect{Span: span, Log: log, Point: isOurs},
}

// chats are the logs of sessions and of subagents. They have Claude Code's envelope around Gemini's parts.
var chats = &producer.Source{
	Name:    "Qwen Code",
	Version: 1,
	Roots:   roots,
	Recognises: func(_ string, record rawjson.Value) bool {
		isOurs := record.Get("message.parts").IsList() || record.Get("systemPayload").IsObject()
		return isOurs && record.Get("uuid").Text() != "" && record.Get("sessionId").Text() != ""
	},
	NewParser: func(path string) producer.Parser { return &parser{path: path} },
}

func roots(home producer.Home) []producer.Root {
	base := cmp.Or(home.Getenv("QWEN_RUNTIME_DIR"), home.Or("QWEN_HOME", ".qwen"))
	return []producer.Root{
		{Folder: filepath.Join(base, "projects"), Wants: isLogPath},
		{Folder: filepath.Join(base, "tmp"), Wants: isLogPath}, // Where early versions kept them.
	}
}

// isLogPath picks the logs below PROJECT/chats and PROJECT/subagents.
func isLogPath(within string, isFolder bool) bool {
	names := strings.Split(within, "/")
	if len(names) == 1 {
		return isFolder
	}
	return (names[1] == "chats" || names[1] == "subagents") && (isFolder || strings.HasSuffix(within, ".jsonl"))
}

// subagent names a subagent's session. An agent's ID is made from that of its call, which may recur.
func subagent(session, agent string) string { return session + "/" + agent }

// usageOf converts a request's counts. Only Gemini's API leaves the thoughts out of the output, as its total shows.
func usageOf(tokens model.Tokens, total int64) emit.Usage {
	if total >= tokens.Input+tokens.Output+tokens.Reasoning {
		tokens.Output += tokens.Reasoning
	}
	tokens.Reasoning = min(tokens.Reasoning, tokens.Output) // It may be an estimate.
	return emit.InclusiveUsage(tokens)
}
