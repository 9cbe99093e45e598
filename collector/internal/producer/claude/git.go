package claude

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/hmz/hmz/collector/internal/emit"
	"github.com/hmz/hmz/collector/internal/rawjson"
	"github.com/hmz/hmz/internal/model"
)

// deliveriesOf reads what a shell's result says that it did with git.
func deliveriesOf(operation rawjson.Value) (made []model.Delivery) {
	if hash := operation.Get("commit.sha").Text(); hash != "" {
		made = append(made, model.Delivery{Commit: hash, Branch: operation.Get("commit.branch").Text()})
	}
	if operation.Get("pr.action").Is("created") {
		made = append(made, model.Delivery{PullRequest: operation.Get("pr.url").Text()})
	}
	return made
}

// linkPullRequest reads which pull request the session is about. That is written again now and then,
// with a new time, and only the first counts.
func (l *line) linkPullRequest() {
	address := l.Get("prUrl").Text()
	hash := strconv.FormatUint(xxhash.Sum64String(address), 36)
	if slices.Contains(l.PullRequests, hash) {
		return
	}
	l.PullRequests = append(l.PullRequests, hash)
	// It is dated within the conversation, which a line written on resuming would make longer.
	l.w.PullRequest(address, l.Turn, min(l.at, cmp.Or(l.Last, l.at)))
}

// placeTurn gives a turn its own folder if the session has left the one that it began in, or entered a
// worktree. A shell that has only gone to a subfolder changes nothing.
func (l *line) placeTurn(turn *emit.Turn) {
	switch {
	case l.agent != "" || l.Workspace == "" || l.cwd == "":
		return
	case l.worktree.Holds(l.cwd) && !l.worktree.Holds(l.Workspace):
		l.MovedTo = l.worktree.Root
		turn.Worktree = *l.worktree
	case model.IsWithin(l.cwd, l.Workspace):
		l.MovedTo = ""
	case !model.IsWithin(l.cwd, l.MovedTo):
		l.MovedTo = l.cwd
	}
	turn.Workspace = l.MovedTo
}
