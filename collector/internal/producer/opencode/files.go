package opencode

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/producer"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// jsonFiles are what opencode kept before 1.2, each rewritten whenever it changed:
//
//	storage/session/PROJECT/SESSION.json
//	storage/message/SESSION/MESSAGE.json
//	storage/part/MESSAGE/PART.json
//
// Parts are read with their message, which is written again when it ends. So they need neither
// cursors nor watches.
var jsonFiles = &producer.Source{
	Name:    "opencode JSON",
	Version: 2,
	Roots:   storageRoots,
	Recognises: func(_ string, record rawjson.Value) bool {
		return isSession(record) || isMessage(record) || isPart(record)
	},
	NewParser: func(path string) producer.Parser { return &fileParser{path: path} },
}

func storageRoots(home producer.Home) (roots []producer.Root) {
	for _, program := range []string{cli, kilo} {
		roots = append(roots, rootOf(program, filepath.Join(dataFolder(home, program), "storage"), wantsJSON))
	}
	return roots
}

func wantsJSON(path string, isFolder bool) bool {
	kind, _, _ := strings.Cut(path, "/")
	return (kind == "session" || kind == "message") && (isFolder || strings.HasSuffix(path, ".json"))
}

func isSession(record rawjson.Value) bool {
	return strings.HasPrefix(record.Get("id").Text(), "ses_") && record.Get("time.created").IsNumber()
}

func isMessage(record rawjson.Value) bool {
	return record.Get("sessionID").Exists() && record.Get("role").Exists() && record.Get("time.created").IsNumber()
}

func isPart(record rawjson.Value) bool {
	return strings.HasPrefix(record.Get("id").Text(), "prt_") && record.Get("messageID").Exists()
}

type fileParser struct{ path string }

func (r *fileParser) storage() string { return producer.Ancestor(r.path, 3) }

func (r *fileParser) program() string { return programIn(filepath.Dir(r.storage())) }

func (r *fileParser) Parse(record rawjson.Value, w emit.Writer) {
	switch {
	case isMessage(record):
		r.message(record, w)
	case isSession(record):
		s := sessionOf(record)
		s.write(w, r.program())
	case isPart(record):
		w.KnownUsage()
	}
}

func sessionOf(record rawjson.Value) session {
	return session{
		id:        record.Get("id").Text(),
		parent:    record.Get("parentID").Text(),
		directory: record.Get("directory").Text(),
		title:     record.Get("title").Text(),
		version:   record.Get("version").Text(),
		created:   record.Get("time.created").Int(),
		updated:   record.Get("time.updated").Int(),
	}
}

func (r *fileParser) message(record rawjson.Value, w emit.Writer) {
	m := message{
		Value:   record,
		id:      cmp.Or(record.Get("id").Text(), producer.Stem(r.path)),
		session: record.Get("sessionID").Text(),
		created: record.Get("time.created").Int(),
		parts:   r.parts(),
	}
	m.w = w.In(m.session)

	s := r.session()
	if m.created < s.created { // A fork's copy.
		w.KnownUsage()
		return
	}
	if s.id == "" {
		m.w.SessionHint(emit.Session{Labels: model.Labels{CLI: r.program(), Workspace: record.Get("path.cwd").Text()}})
	}
	m.version = s.version
	w.CLIVersion(s.version)

	if len(m.parts) == 0 && record.Get("role").Is("user") { // Its parts may be a moment behind it.
		m.w.Turn(emit.Turn{ID: m.id, Start: timeOf(m.created), Provisional: true})
	}
	m.read()
}

// session finds the session of the message. It is zero if that has no file.
func (r *fileParser) session() session {
	folder := filepath.Join(r.storage(), "session")
	name := filepath.Base(filepath.Dir(r.path)) + ".json"
	projects, _ := os.ReadDir(folder) // There may be none.
	for _, project := range projects {
		if record := document(filepath.Join(folder, project.Name(), name)); record.Exists() {
			return sessionOf(record)
		}
	}
	return session{}
}

// parts reads the parts of the message. The order of their names is the order of writing.
func (r *fileParser) parts() (parts []part) {
	folder := filepath.Join(r.storage(), "part", producer.Stem(r.path))
	files, _ := os.ReadDir(folder) // There may be none.
	for _, file := range files {
		if record := document(filepath.Join(folder, file.Name())); record.Exists() {
			id := cmp.Or(record.Get("id").Text(), emit.ID(producer.Stem(r.path), file.Name()))
			parts = append(parts, part{Value: record, id: id, changed: true})
		}
	}
	return parts
}

// document is the JSON in a file, or nothing if that cannot be read.
func document(path string) rawjson.Value {
	for record := range producer.Scan(path) {
		return rawjson.Parse(record.Raw())
	}
	return rawjson.Value{}
}
