package emit

import (
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// This file has what a parser says of its own understanding, so that no spend is dropped in silence.
//
// The collector looks into each record of a file from which the parser has stated no tokens. If that
// holds counts of input and output tokens, outside a tool's arguments and results, the session's
// totals become floors. So a parser need not watch for new kinds of record. It only has to call
// KnownUsage for the counts that it passes over on purpose, and CLIVersion. For the tables of a
// database, see producer.Source.Tables.

// note is the kind of what is said about a record, and not about the work. TakeNotes removes it.
const note fact.Kind = 0

// maxVersion is how many bytes of a version are kept.
const maxVersion = 64

// CLIVersion states the version of the program that wrote the record and those after it. Its
// sessions have it, and warnings and hmz doctor show it. It may be called for every record, and does nothing if version is empty.
func (w Writer) CLIVersion(version string) {
	if version != "" {
		w.addNote(&fact.Fact{Status: strings.ToValidUTF8(version[:min(len(version), maxVersion)], "")})
	}
}

// KnownUsage says that the record's token counts are understood, though the parser states none of
// them now: they repeat or add up others, are stated with a later record, or are no spend.
func (w Writer) KnownUsage() { w.addNote(&fact.Fact{Flags: fact.HasUsage}) }

func (w Writer) addNote(f *fact.Fact) {
	if w.batch != nil && w.origin == nil && w.source == fact.FromTranscript {
		w.batch.Facts = append(w.batch.Facts, *f)
	}
}

// Unknown is spend that a parser can see, but not count.
type Unknown struct {
	ID   string // Of the record or row. The same each time that it is read.
	At   model.Time
	What string // A short name for such records, such as their type. It is no text of a conversation.

	// Unrecorded says that it is a request whose usage the CLI does not write down.
	Unrecorded bool
}

// UnknownUsage states that the session has spent more than hmz can count, which makes its totals floors.
// It is for what the collector cannot see: a row of a database, or a request logged with no counts.
func (w Writer) UnknownUsage(u Unknown) {
	f := fact.Fact{Kind: fact.UnreadLine, Key: ID(w.session, "unknown", u.ID), Name: u.What, Start: int64(u.At)}
	f.Status = string(model.SkippedRecord)
	if u.Unrecorded {
		f.Status = string(model.SkippedRequest)
	}
	w.add(&f)
}

// ExpectWork states that a CLI has worked in the session. Until some source tells of that work,
// the totals are floors.
func (w Writer) ExpectWork(cli, workspace string, at model.Time) {
	w.add(&fact.Fact{
		Kind:   fact.UnreadLine,
		Flags:  fact.Provisional,
		Key:    ID(w.session, "expected"),
		Name:   w.session,
		Status: model.Skipped{Kind: model.SkippedSession, CLI: cli}.Origin(),
		Labels: model.Labels{CLI: cli, Workspace: workspace},
		Start:  int64(at),
	})
}

// ExpectUsage states a record of telemetry that is not understood. The totals are floors unless
// some source tells of any usage in its session's tree.
func (w Writer) ExpectUsage(id string, s model.Skipped, at model.Time) {
	w.add(&fact.Fact{
		Kind:   fact.UnreadLine,
		Flags:  fact.Provisional,
		Key:    ID(id, "unknown"),
		Name:   s.Name,
		Status: s.Origin(),
		Start:  int64(at),
	})
}

// UnknownPart states a file or a table with usage of some time. The session only stands for the file.
func (w Writer) UnknownPart(id string, s model.Skipped, workspace string, first, last model.Time) {
	w.add(&fact.Fact{
		Kind:   fact.UnreadLine,
		Key:    ID(w.session, id),
		Name:   s.Name,
		Status: s.Origin(),
		Labels: model.Labels{CLI: s.CLI, Workspace: workspace},
		Start:  int64(first),
		End:    int64(last),
	})
}

// Attribute names the CLI and its version in what has been stated as skipped, and the version in the
// sessions that a transcript has described, from a fact's index on.
func (b *Batch) Attribute(from int, cli, version string) {
	for i := from; i < len(b.Facts); i++ {
		f := &b.Facts[i]
		if f.Kind == fact.Session && f.Source == fact.FromTranscript && f.CLI != "" {
			f.From = version
		}
		if f.Kind != fact.UnreadLine {
			continue
		}
		skipped := model.ParseSkipped(f.Status, f.Name)
		if skipped.CLI == "" {
			skipped.CLI = cli
			skipped.Version = version
			f.Status = skipped.Origin()
		}
	}
}

// Notes are what a parser has said of one record.
type Notes struct {
	CLI        string // As a session's label.
	CLIVersion string
	// Accounted says that it has stated some tokens, or called KnownUsage or UnknownUsage.
	Accounted bool
}

// TakeNotes returns what was said of the record whose facts begin at an index, and leaves only the facts.
func (b *Batch) TakeNotes(from int) (notes Notes) {
	hasNotes := false
	for i := from; i < len(b.Facts); i++ {
		switch f := &b.Facts[i]; {
		case f.Kind == note && f.Status != "":
			notes.CLIVersion = f.Status
			hasNotes = true
		case f.Kind == note:
			notes.Accounted = true
			hasNotes = true
		case f.Kind == fact.UnreadLine || f.Tokens.Total() > 0:
			notes.Accounted = true
		case f.Kind == fact.Session && f.CLI != "":
			notes.CLI = f.CLI
		}
	}

	if hasNotes {
		kept := slices.DeleteFunc(b.Facts[from:], func(f fact.Fact) bool { return f.Kind == note })
		b.Facts = b.Facts[:from+len(kept)]
	}
	return notes
}
