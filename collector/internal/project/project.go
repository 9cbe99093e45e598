// Package project finds the repository, the checkout and the branch in which work was done.
package project

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// A Place is where a folder is. Its tags, and the others in this file, are a stored format.
type Place struct {
	Project  string `json:"project,omitempty"`  // The origin remote as host/owner/name, or else the main checkout.
	Checkout string `json:"checkout,omitempty"` // The root of the clone or worktree.
	Main     string `json:"main,omitempty"`     // For a worktree, the checkout that it was made from.
}

// A Statement is what a producer says of a folder. Any part may be missing.
type Statement struct {
	Remote   string // As OfRemote gives it.
	Main     string // The checkout that the folder's worktree was made from.
	Checkout string
}

// A Finder looks at each folder of this machine once, so it serves one request or one read of a
// file. What it has found can be saved, and a Finder that is restored from that gives the same
// answers when the folders have changed or are gone. The zero Finder is ready for use.
type Finder struct {
	Folders map[string]*folder `json:"folders,omitempty"` // Those that were found to be in git.

	looked map[string]look
}

type folder struct {
	Place
	Branches []stretch `json:"branches,omitempty"`
}

// A stretch is a time throughout which a branch is known to have been checked out.
type stretch struct {
	Branch string     `json:"branch"`
	From   model.Time `json:"from"`
	To     model.Time `json:"to"`
}

// maxStretches bounds the changes of branch that are saved for a folder.
const maxStretches = 64

// A look is what the disk says of a folder.
type look struct {
	checkout
	exists bool
}

func (f *Finder) look(path string) look {
	l, looked := f.looked[path]
	if looked || !filepath.IsAbs(path) || strings.HasPrefix(path, `\\`) { // That would be another host's.
		return l
	}
	l.checkout, l.exists = readCheckout(path)
	if f.looked == nil {
		f.looked = map[string]look{}
	}
	f.looked[path] = l
	return l
}

// inGit is what was first found of a folder, or nil if it has never been seen in git.
func (f *Finder) inGit(path string) *folder {
	if known := f.Folders[path]; known != nil {
		return known
	}
	place := f.look(path).Place
	if place == (Place{}) {
		return nil
	}
	if f.Folders == nil {
		f.Folders = map[string]*folder{}
	}
	f.Folders[path] = &folder{Place: place}
	return f.Folders[path]
}

// Find places a folder of this machine. Git's files are believed first. If the folder is gone it
// goes by the statement, then by a known layout, and then by the nearest folder above it.
// The result is zero if none of these tells.
func (f *Finder) Find(path string, stated Statement) Place {
	stated = withLayout(path, stated)
	known := f.inGit(path)
	// What is left of a deleted worktree may lie within the main checkout.
	if known != nil && (stated.Checkout == known.Checkout || !model.IsWithin(stated.Checkout, known.Checkout)) {
		return known.Place
	}

	place := stated.Place()
	if stated.Main != "" && stated.Remote == "" {
		main := f.nearest(stated.Main)
		place.Project = cmp.Or(main.Project, stated.Main)
		place.Main = cmp.Or(main.Main, main.Checkout, stated.Main)
	}
	if place.Checkout == "" {
		if above := f.nearest(path); place.Project == "" || place.Project == above.Project {
			return above
		}
	}
	return place
}

// nearest places a folder or, if that is gone, the first above it that is not.
func (f *Finder) nearest(path string) Place {
	for filepath.IsAbs(path) {
		if known := f.inGit(path); known != nil {
			return known.Place
		}
		parent := filepath.Dir(path)
		if f.look(path).exists || parent == path {
			break
		}
		path = parent
	}
	return Place{}
}

// Branch is the branch that a folder of this machine had checked out at some time, if that is
// known. Today's branch counts only for times since HEAD was last written.
func (f *Finder) Branch(path string, at model.Time) string {
	known := f.inGit(path)
	if known == nil || at == 0 {
		return ""
	}
	for _, s := range slices.Backward(known.Branches) {
		if s.From <= at && at <= s.To {
			return s.Branch
		}
	}

	now := f.look(path)
	if now.branch == "" || at < now.since || now.Checkout != known.Checkout {
		return ""
	}
	if n := len(known.Branches); n > 0 && known.Branches[n-1].From == now.since {
		known.Branches = known.Branches[:n-1] // It has lasted longer.
	}
	known.Branches = known.Branches[max(len(known.Branches)+1-maxStretches, 0):]
	known.Branches = append(known.Branches, stretch{Branch: now.branch, From: now.since, To: at})
	return now.branch
}

// Elsewhere places a folder of another machine, without looking at this one's disk.
func Elsewhere(path string, stated Statement) Place { return withLayout(path, stated).Place() }

// Place is where the statement alone puts a folder.
func (s Statement) Place() Place {
	return Place{Project: cmp.Or(s.Remote, s.Main), Checkout: s.Checkout, Main: s.Main}
}

// layouts are the folders within a checkout in which agents make its worktrees.
var layouts = []string{"/.claude/worktrees/", "/.worktrees/"}

// withLayout completes a statement from the path of a folder, which may be of any system.
func withLayout(path string, stated Statement) Statement {
	if stated.Checkout != "" || !strings.Contains(path, "worktrees") {
		return stated
	}
	slashed := strings.ReplaceAll(path, `\`, "/")
	for _, layout := range layouts {
		main, within, found := strings.Cut(slashed, layout)
		name, _, _ := strings.Cut(within, "/")
		if found && main != "" && name != "" {
			stated.Main = path[:len(main)]
			stated.Checkout = path[:len(main)+len(layout)+len(name)]
			break
		}
	}
	return stated
}
