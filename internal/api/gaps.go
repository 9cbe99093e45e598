package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/format"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/query"
)

// maxNamedGaps is how many unreadable paths get a warning of their own.
const maxNamedGaps = 3

// gaps says what could not be read, of all that may belong to the selected work.
func (l *Local) gaps(work *model.Result, s query.Selection) []string {
	var gaps []string
	if l.gap != "" {
		gaps = append(gaps, l.gap)
	}
	if err := l.collector.Behind(); err != nil {
		gaps = append(gaps, unstoredGap(err))
	}

	var workspaces []string
	switch {
	case s.All && !mayReachOtherFolders(work, s):
		workspaces = []string{cmp.Or(s.Workspace, s.Here)}
	case work.Group.Kind == model.GroupWorkspace:
		workspaces = []string{work.Group.Name}
	}
	unreadable := l.collector.Unreadable(workspaces...)
	for _, file := range unreadable[:min(len(unreadable), maxNamedGaps)] {
		gaps = append(gaps, file.Unreadable()+", so the totals leave out what is there")
	}
	if more := len(unreadable) - maxNamedGaps; more > 0 {
		gaps = append(gaps, fmt.Sprintf("%d more cannot be read: hmz doctor lists them", more))
	}
	return gaps
}

// mayReachOtherFolders reports whether all of a folder's work includes runs that are wanted whole.
func mayReachOtherFolders(work *model.Result, s query.Selection) bool {
	isInRun := func(session *model.SessionSummary) bool { return session.Run != "" }
	return s.WholeRuns && slices.ContainsFunc(work.Sessions, isInRun)
}

func unstoredGap(reason error) string {
	return "the totals leave out the latest transcripts: " + reason.Error()
}

// nothingFoundNote says where hmz looked for work that turned out empty.
func (l *Local) nothingFoundNote(work *model.Result, s query.Selection) string {
	note := "nothing is recorded"
	if work.Name != "everything" {
		note += " for " + work.Name
	}
	if len(s.Projects) > 0 {
		note += " of the project " + strings.Join(s.Projects, " or ")
	}
	if len(s.Branches) > 0 {
		note += " on the branch " + strings.Join(s.Branches, " or ")
	}
	if len(s.Users) > 0 {
		note += " by " + strings.Join(s.Users, " or ")
	}
	if len(s.Labels) > 0 {
		note += " with " + strings.Join(s.Labels, ", ")
	}
	if work.Range.From != 0 || work.Range.To != 0 || work.Range.AsOf != 0 {
		note += " in that time"
	}

	if l.startup.Store != "" {
		note += "; hmz looked in ClickHouse"
	} else {
		note += "; hmz looked in its store, " + l.startup.Home
	}
	homes := strings.Join(l.collector.Homes(), ", ")
	if homes != "" && l.startup.ImportsTranscripts() {
		note += ", and for transcripts in " + strings.ReplaceAll(homes, l.startup.UserHome()+"/", "~/")
	}
	return note
}

// maxNamedLaptops is how many get a warning of their own.
const maxNamedLaptops = 3

// noteLaptops makes the totals of some work lower bounds if a laptop may hold more of it.
func (l *Local) noteLaptops(ctx context.Context, work *model.Result, s query.Selection) error {
	laptops, err := roster.Roster{Store: l.store}.Laptops(ctx)
	if len(laptops) == 0 {
		return err
	}
	isWide := s.Everywhere || s.All || s.Active
	isAtWork := map[string]bool{} // By user: whether a turn is open.
	for _, session := range work.Sessions {
		isAtWork[session.User] = isAtWork[session.User] || session.HasOpenTurn()
	}

	var gaps []string
	work.LateUsers = map[string]bool{}
	for i := range laptops {
		user := laptops[i].User
		hasOpenTurn, hasWork := isAtWork[user]
		mayHaveWork := isWide && (len(s.Users) == 0 || slices.Contains(s.Users, user))
		laptop := report.LaptopOf(&laptops[i], work.Until, l.settings.Current().LaptopSilence.Duration)
		name := format.Join("'s ", user, mask.Title(laptop.Host))
		switch {
		case laptop.Unsent > 0 && (mayHaveWork || hasWork):
			gaps = append(gaps, fmt.Sprintf("the totals leave out %s that %s has yet to send", format.Count(laptop.Unsent, "session"), name))
		case laptop.State == report.LaptopSilent && (mayHaveWork || hasOpenTurn):
			since := laptop.LastContact.Format(format.DateMinute + " MST")
			gaps = append(gaps, fmt.Sprintf("the totals leave out whatever %s has done since its last contact, at %s", name, since))
		default:
			continue
		}
		work.LateUsers[user] = true
	}
	work.LateGaps = gaps[:min(len(gaps), maxNamedLaptops)]
	if more := len(gaps) - maxNamedLaptops; more > 0 {
		work.LateGaps = append(work.LateGaps, fmt.Sprintf("and the same for %s: hmz team lists them", format.Count(more, "more laptop")))
	}
	return nil
}
