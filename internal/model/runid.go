package model

import (
	"crypto/sha256"
	"encoding/base32"
	"path"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/lazy"
)

// A StretchID is the parts of an id such as shop@20261224-180000-k3x7qa. It names the stretch of
// one group that holds one moment, so it stays valid as that stretch grows or joins another.
type StretchID struct {
	Name string // The group's ShortName.
	At   Time   // A whole second.
	Hash string // The group's Hash. As typed it may be only the start of that, or empty.
}

const (
	idTimeLayout = "20060102-150405"
	hashLength   = 6
	// runSuffix is added to the id of a run that is named like a stretch.
	runSuffix = "-run"
)

var (
	typedStretchID = lazy.Regexp(`(?s)^(.*)@(\d{8}-\d{6})(?:-([a-z2-7]{0,6}))?$`)
	takenRunName   = lazy.Regexp(`@\d{8}-\d{6}-[a-z2-7]{6}(` + runSuffix + `)*$`)
)

// ShortName is the last part of the group's name.
func (g Group) ShortName() string { return path.Base(strings.ReplaceAll(g.Name, `\`, "/")) }

// Hash tells apart the groups that have one ShortName. It is part of ids, and must never change.
func (g Group) Hash() string {
	sum := sha256.Sum256([]byte(g.Owner + g.Kind + ":" + g.Name))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:hashLength])
}

// ID is the run's name, or else the text of a StretchID at the stretch's start.
func (s Stretch) ID() string {
	switch {
	case s.Kind != GroupRun:
		return s.ShortID() + "-" + s.Hash()
	case takenRunName().MatchString(s.Name):
		return s.Name + runSuffix
	}
	return s.Name
}

// ShortID is ID without what makes it unique.
func (s Stretch) ShortID() string {
	if s.Kind == GroupRun {
		return s.Name
	}
	return s.ShortName() + "@" + s.First.UTC().Format(idTimeLayout)
}

// RunNamedBy is the run that has an id, if any does.
func RunNamedBy(id string) Group {
	if takenRunName().MatchString(id) {
		id = strings.TrimSuffix(id, runSuffix)
	}
	return Group{Kind: GroupRun, Name: id}
}

// ParseStretchID reads a stretch's id, which must be whole up to its seconds.
func ParseStretchID(text string) (StretchID, bool) {
	parts := typedStretchID().FindStringSubmatch(text)
	if parts == nil {
		return StretchID{}, false
	}
	at, err := time.Parse(idTimeLayout, parts[2])
	if err != nil || !TimeOf(at).InRange() || !TimeOf(at).UTC().Equal(at) {
		return StretchID{}, false
	}
	return StretchID{Name: parts[1], At: TimeOf(at), Hash: parts[3]}, true
}

// IsWhole reports whether the id has all of its hash.
func (id StretchID) IsWhole() bool { return len(id.Hash) == hashLength }

// Fits reports whether the id can be that of one of a group's stretches.
func (id StretchID) Fits(g Group) bool {
	return g.Kind != GroupRun && g.ShortName() == id.Name && strings.HasPrefix(g.Hash(), id.Hash)
}
