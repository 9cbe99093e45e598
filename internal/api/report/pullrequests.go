package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/model"
)

// trunks are the branches that work is merged into, and which so belong to no one pull request.
var trunks = []string{"main", "master", "trunk", "develop", "dev", "HEAD"}

// An opening is a pull request, and the summary that has it.
type opening struct {
	model.Delivery
	by *model.SessionSummary
}

type projectBranch struct{ project, branch string }

// pullRequests says which of them some work was for. Each list is by time.
type pullRequests struct {
	ofBranch  map[projectBranch][]opening
	ofSession map[string][]opening
}

func pullRequestsOf(work *model.Result) pullRequests {
	var all []opening
	for _, s := range work.Deliverers {
		for _, d := range s.Deliveries {
			if d.PullRequest != "" {
				all = append(all, opening{d, s})
			}
		}
	}
	slices.SortFunc(all, func(a, b opening) int {
		return cmp.Or(cmp.Compare(a.At, b.At), strings.Compare(a.PullRequest, b.PullRequest))
	})

	p := pullRequests{ofBranch: map[projectBranch][]opening{}, ofSession: map[string][]opening{}}
	for _, o := range all {
		p.ofSession[o.by.Qualify(o.by.Root())] = append(p.ofSession[o.by.Qualify(o.by.Root())], o)
		if isTopic(o.Branch) && o.by.Project != "" {
			key := projectBranch{model.ProjectKey(o.by.Project), o.Branch}
			p.ofBranch[key] = append(p.ofBranch[key], o)
		}
	}
	return p
}

func isTopic(branch string) bool { return branch != "" && !slices.Contains(trunks, branch) }

// of is the address of the one pull request that a line counts for, or empty. That is, in this order:
//
//  1. the next that its session opened, unless that was begun on another branch and the line is on a topic branch;
//  2. the next that any session opened from the line's branch, or else the last;
//  3. the last of its session, unless the session is known to have left that branch.
func (p pullRequests) of(l costLine) string {
	own := p.ofSession[l.Qualify(l.Root())]
	ofBranch := p.ofBranch[projectBranch{model.ProjectKey(l.Project), l.Branch}]
	isAhead := func(o opening) bool { return o.Until >= l.usage.First }

	if i := slices.IndexFunc(own, isAhead); i >= 0 && (!isTopic(l.Branch) || l.Branch == own[i].by.Branch) {
		return own[i].PullRequest
	}
	if i := slices.IndexFunc(ofBranch, isAhead); i >= 0 {
		return ofBranch[i].PullRequest
	}
	if len(ofBranch) > 0 {
		return ofBranch[len(ofBranch)-1].PullRequest
	}
	if last := len(own) - 1; last >= 0 && (l.Branch == "" || l.Branch == own[last].Branch) {
		return own[last].PullRequest
	}
	return ""
}
