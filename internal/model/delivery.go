package model

import (
	"cmp"
	"strings"
)

// PullRequestEvent is the Name of an event that ties a session to a pull request. Its Status is the address.
const PullRequestEvent = "pull request"

// A Delivery is a commit or a pull request that was made.
type Delivery struct {
	Commit      string // Its hash, as far as git printed it.
	PullRequest string // Its address.
	Branch      string // Empty if it is not known.
	At          Time
	// Until is when the work for a pull request ended: with its turn, unless that went on to another.
	Until Time
}

// String is the stored form: a pull request's address, or a commit's hash and then its branch.
func (d Delivery) String() string {
	return cmp.Or(d.PullRequest, strings.TrimSpace(d.Commit+" "+d.Branch))
}

// ParseDeliveries reads stored forms, a line each.
func ParseDeliveries(text string) (list []Delivery) {
	for line := range strings.Lines(text) {
		name, branch, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.Contains(name, "/") {
			list = append(list, Delivery{PullRequest: name})
		} else {
			list = append(list, Delivery{Commit: name, Branch: branch})
		}
	}
	return list
}
