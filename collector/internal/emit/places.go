package emit

import (
	"cmp"
	"strings"

	"github.com/hmz/hmz/collector/internal/project"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/model"
)

// Places is what is known of the folders in one request or one file. That of a file is saved
// with its cursor, so the tags are a stored format.
type Places struct {
	project.Finder
	// The latest session that a transcript has described, and its folder.
	Session   string `json:"session,omitempty"`
	Workspace string `json:"workspace,omitempty"`
}

// A Worktree is one that a producer says it has made. A parser may save it.
type Worktree struct {
	Root string `json:"root"`
	Main string `json:"main"` // The folder that it was made from.
}

// Holds reports whether a folder is in the worktree.
func (w Worktree) Holds(folder string) bool { return w.Main != "" && model.IsWithin(folder, w.Root) }

// statedLabels puts what a producer says of a folder in its labels, until Locate has weighed it.
func statedLabels(labels model.Labels, remote string, worktree Worktree) model.Labels {
	labels.Project = project.OfRemote(remote)
	labels.Checkout = ""
	if worktree.Holds(labels.Workspace) {
		labels.Project = worktree.Main
		labels.Checkout = worktree.Root
	}
	return labels
}

// statementIn undoes statedLabels.
func statementIn(labels *model.Labels) project.Statement {
	if labels.Checkout != "" {
		return project.Statement{Main: labels.Project, Checkout: labels.Checkout}
	}
	return project.Statement{Remote: labels.Project}
}

// Locate gives the facts that name a folder their project, checkout and branch, and a
// transcript's turns their branch. It is called once, just before they are stored. isHere
// tells from the host that telemetry names, if any, whether its folders are this machine's.
func (b *Batch) Locate(places *Places, isHere func(host string) bool) {
	workspaces := map[string]string{places.Session: places.Workspace}
	var previous *model.Labels // Of the last fact that was placed here. Its neighbours are mostly alike.
	for i := range b.Facts {
		f := &b.Facts[i]
		folder := f.Workspace
		switch {
		case folder == "" && f.Kind == fact.Turn && f.Source == fact.FromTranscript:
			folder = workspaces[f.Session]
		case folder == "":
		case f.Source != fact.FromTranscript && !isHere(f.Host):
			setPlace(f, project.Elsewhere(folder, statementIn(&f.Labels)))
			continue
		case f.Project != "":
			setPlace(f, places.Find(folder, statementIn(&f.Labels)))
		case previous != nil && previous.Workspace == folder:
			f.Project = previous.Project
			f.Checkout = previous.Checkout
			f.Main = previous.Main
		default:
			setPlace(f, places.Find(folder, project.Statement{}))
			previous = &f.Labels
		}
		if folder == "" {
			continue
		}

		if f.Kind == fact.Session && f.Source == fact.FromTranscript {
			workspaces[f.Session] = folder
			places.Session = f.Session
			places.Workspace = folder
		}
		if f.Branch == "" {
			f.Branch = strings.ToValidUTF8(places.Branch(folder, model.Time(cmp.Or(f.Start, f.Seen))), "\ufffd")
		}
	}
}

func setPlace(f *fact.Fact, place project.Place) {
	f.Project = strings.ToValidUTF8(place.Project, "\ufffd")
	f.Checkout = strings.ToValidUTF8(place.Checkout, "\ufffd")
	f.Main = strings.ToValidUTF8(place.Main, "\ufffd")
}
