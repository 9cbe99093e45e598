package emit

import (
	"slices"
	"strings"
	"unicode"

	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/mask"
	"github.com/hmz/hmz/internal/model"
)

// This file finds the commits and the pull requests that a tool call made. Its input and its output
// may be read apart, so the one gives flags and the other a list, and assembly believes the list
// only of a call that has the flags.

var (
	commitCommand      = lazy.Regexp(`\bgit\b[^|;&\n]*\s(commit|cherry-pick|revert)\b`)
	pullRequestCommand = lazy.Regexp(`\b(gh|glab)\b[^|;&\n]*\s[pm]r\s+create\b`)
	// pullRequestURL has no room for credentials or a query.
	pullRequestURL = lazy.Regexp(`^https?://[\w.:-]+/[\w./~%-]+/(pull|pulls|pull-requests|merge_requests)/\d+`)
)

// deliveryFlags says what a call may make, by its tool and its shell command.
func deliveryFlags(tool, command string) (flags fact.Flags) {
	hasVerb := strings.Contains(command, "commit") || strings.Contains(command, "cherry-pick") ||
		strings.Contains(command, "revert")
	if hasVerb && commitCommand().MatchString(command) {
		flags |= fact.Commits
	}
	isOpener := strings.HasSuffix(tool, "create_pull_request") || strings.HasSuffix(tool, "create_merge_request")
	if isOpener || strings.Contains(command, "r create") && pullRequestCommand().MatchString(command) {
		flags |= fact.OpensPullRequest
	}
	return flags
}

// setDeliveries records what a producer says that a call made, or else what its output names.
func setDeliveries(f *fact.Fact, c *ToolCall) {
	var lines []string
	for _, d := range c.Made {
		d.PullRequest = pullRequestURL().FindString(d.PullRequest)
		if !isHash(d.Commit) && d.PullRequest == "" || strings.ContainsFunc(d.Branch, unicode.IsSpace) {
			continue
		}
		f.Set(fact.Commits, d.Commit != "")
		f.Set(fact.OpensPullRequest, d.PullRequest != "")
		lines = append(lines, d.String())
	}

	isKnownPlain := c.Plain || c.Input != "" && !f.Is(fact.Commits|fact.OpensPullRequest)
	if !isKnownPlain && c.Output != "" {
		for _, d := range deliveriesIn(c.Output) {
			isStated := func(line string) bool {
				return d.Commit != "" && strings.HasPrefix(line, d.Commit[:minHash]) || line == d.PullRequest
			}
			if len(lines) < maxDeliveries && !slices.ContainsFunc(lines, isStated) {
				lines = append(lines, d.String())
			}
		}
	}
	if lines != nil {
		f.Effort = mask.Text(strings.Join(lines, "\n"))
	}
}

const (
	maxDeliveries = 16      // Of one call.
	searchedEnd   = 4 << 10 // How much of each end of an output is searched.
	longestLine   = 300     // Of what is searched for.
	minHash       = 7
	maxHash       = 64
)

// deliveriesIn finds the lines with which git reports a commit, and those that are a pull request's address.
// The output may be wrapped in JSON.
func deliveriesIn(output string) (found []model.Delivery) {
	ends := [...]string{output, ""}
	if len(output) > 2*searchedEnd {
		ends = [...]string{output[:searchedEnd], output[len(output)-searchedEnd:]}
	}
	for _, text := range ends {
		found = appendCommits(found, text)
	}
	for _, text := range ends {
		found = appendPullRequests(found, text, "/pull/")
		found = appendPullRequests(found, text, "/merge_requests/")
	}
	return found
}

// appendCommits reads lines such as "[main 1a2b3c4] Subject" and "[main (root-commit) 1a2b3c4] Subject".
func appendCommits(found []model.Delivery, text string) []model.Delivery {
	for {
		before, after, ok := strings.Cut(text, "] ")
		if !ok {
			return found
		}
		text = after
		before = before[max(len(before)-longestLine, 0):]
		hash := before[strings.LastIndexByte(before, ' ')+1:]
		if !isHash(hash) {
			continue
		}
		open := strings.LastIndexByte(before, '[')
		if open < 0 || !beginsLine(before[:open]) || strings.Contains(before[open:], "\n") {
			continue
		}
		switch words := strings.Fields(before[open+1:]); {
		case len(words) == 3 && words[1] == "HEAD": // It is detached.
			found = append(found, model.Delivery{Commit: hash})
		case len(words) == 2 || len(words) > 2 && strings.HasPrefix(words[1], "("):
			found = append(found, model.Delivery{Commit: hash, Branch: words[0]})
		}
	}
}

func appendPullRequests(found []model.Delivery, text, mark string) []model.Delivery {
	for at := 0; ; at += len(mark) {
		next := strings.Index(text[at:], mark)
		if next < 0 {
			return found
		}
		at += next
		from := max(at-longestLine, 0)
		scheme := strings.LastIndex(text[from:at], "://")
		start := from + strings.LastIndex(text[from:from+max(scheme, 0)], "http")
		if start < from || !beginsLine(text[:start]) {
			continue
		}
		url := pullRequestURL().FindString(text[start:])
		if rest := text[start+len(url):]; url != "" && (rest == "" || strings.ContainsAny(rest[:1], "\r\n\\\"")) {
			found = append(found, model.Delivery{PullRequest: url})
		}
	}
}

// beginsLine reports whether what follows a text begins a line of output, or a JSON string.
func beginsLine(before string) bool {
	before = strings.TrimRight(before, " ")
	for _, end := range [...]string{"\n", `\n`, `"`, "Output:", "Stdout:"} {
		if strings.HasSuffix(before, end) {
			return true
		}
	}
	return before == ""
}

func isHash(text string) bool {
	return len(text) >= minHash && len(text) <= maxHash && strings.TrimLeft(text, "0123456789abcdef") == ""
}

// PullRequest states that the producer has tied the session to a pull request, by its address.
func (w Writer) PullRequest(address, parent string, at model.Time) {
	address = mask.Text(pullRequestURL().FindString(address))
	if address == "" {
		return
	}
	w.add(&fact.Fact{
		Kind:       fact.Event,
		Confidence: fact.Stated,
		Key:        ID(w.session, address),
		ParentKey:  parent,
		Name:       model.PullRequestEvent,
		Title:      address,
		Status:     address,
		Start:      int64(at),
		End:        int64(at),
	})
}
