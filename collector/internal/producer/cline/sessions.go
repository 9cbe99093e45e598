package cline

import (
	"cmp"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

func sessionOf(manifest rawjson.Value) emit.Session {
	return emit.Session{
		ForkedFrom: manifest.Get("metadata.fork.forkedFromSessionId").Text(),
		Start:      producer.Time(manifest.Get("started_at")),
		Remote:     manifest.Get("metadata.git.url").Text(),
		Labels: model.Labels{
			CLI:       cli,
			Workspace: cmp.Or(manifest.Get("cwd").Text(), manifest.Get("workspace_root").Text()),
			Branch:    manifest.Get("metadata.git.branch").Text(),
		},
	}
}

// readManifest describes a session, and ends the turn that its process left unfinished.
func readManifest(path string, manifest rawjson.Value, w emit.Writer) {
	w = w.In(manifest.Get("session_id").Text())
	w.CLIVersion(manifest.Get("metadata.sessionHistoryOrigin.version").Text())
	w.KnownUsage() // It adds up the messages'.

	ended := producer.Time(manifest.Get("ended_at"))
	session := sessionOf(manifest)
	session.Title = manifest.Get("metadata.title").Text()
	session.Updated = ended
	w.Session(session)

	var status string
	switch manifest.Get("status").Text() {
	case "failed":
		status = model.StatusFailed
	case "cancelled":
		status = model.StatusInterrupted
	case "completed":
	default:
		return
	}
	c := newConversation(manifest, w.SessionID())
	c.read(neighbour(path, messagesSuffix), emit.Writer{})
	if c.Turn != "" && !c.answered && ended >= c.Clock {
		w.EndTurn(c.Turn, ended, status)
	}
}

// readCompaction states a summary. Cline does not write down what it cost to make.
func readCompaction(path string, state rawjson.Value, w emit.Writer) {
	w = w.In(sessionAt(path))
	w.CLIVersion(neighbour(path, ".json").Get("metadata.sessionHistoryOrigin.version").Text())
	w.KnownUsage() // The other messages are copies.
	for message := range state.Get("messages").Items() {
		details := message.Get("metadata")
		if !details.Get("kind").Is("compaction_summary") {
			continue
		}
		at := cmp.Or(producer.Time(details.Get("generatedAt")), producer.Time(message.Get("ts")),
			producer.Time(state.Get("updated_at")))
		id := emit.ID(w.SessionID(), "compaction", emit.TimeID(at))
		w.Compaction(emit.Compaction{ID: id, Start: at, End: at, Summary: details.Get("summary").Text()})
	}
}
