package team

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/logsync"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/storage/sqlite"
)

// Login saves a login. If that shares text where the one before did not, or is for another server, all history is sent again.
func (s *Sender) Login(ctx context.Context, login config.Login) error {
	settings := s.Settings.Current()
	return s.withTransfer(ctx, LoginOf(settings, login), func(t *transfer) error {
		before := settings.Login
		sharesMore := login.TeamShare == config.ShareText && before.TeamShare != config.ShareText
		if sharesMore || config.WholeURL(before.Team) != t.to.URL {
			t.restart()
		}
		if err := t.save(ctx, nil); err != nil {
			return err
		}
		return settings.SaveLogin(login)
	})
}

// Logout forgets the login. The error is only that the server could not be told, unless isOut is false.
func (s *Sender) Logout(ctx context.Context) (isOut bool, err error) {
	settings := s.Settings.Current()
	err = s.withTransfer(ctx, LoginOf(settings, settings.Login), func(t *transfer) error {
		if err := settings.SaveLogin(config.Login{}); err != nil {
			return err
		}
		isOut = true
		t.header.Leaves = true
		t.Acknowledged = 0
		return t.flush(ctx)
	})
	return isOut, err
}

// Withdraw takes the owner's text, or some projects, off the team's server. It first changes the login, so that they stay off.
func (s *Sender) Withdraw(ctx context.Context, what logsync.Withdrawal) (withdrawn logsync.Withdrawn, err error) {
	settings := s.Settings.Current()
	login := settings.Login
	if what.Text {
		login.TeamShare = config.ShareNumbers
	}
	login.TeamExcept = slices.Concat(login.TeamExcept, what.Projects)
	slices.Sort(login.TeamExcept)
	login.TeamExcept = slices.Compact(login.TeamExcept)

	err = s.withTransfer(ctx, LoginOf(settings, login), func(t *transfer) error {
		if err := settings.SaveLogin(login); err != nil {
			return err
		}
		if err := t.forget(ctx, matcherOf(what.Projects)); err != nil {
			return err
		}
		body, _ := json.Marshal(what) // Texts always encode.
		withdrawn, err = call[logsync.Withdrawn](ctx, t.to, request{path: logsync.WithdrawPath, body: body, timeout: withdrawalTimeout})
		return err
	})
	return withdrawn, err
}

// forget has some projects count as never sent, so that they go whole if they are chosen again.
func (t *transfer) forget(ctx context.Context, isWithdrawn matcher) error {
	var unsent []sqlite.Sent
	_, err := t.eachTree(ctx, sqlite.Position{}, func(tree sqlite.OutboxTree, summary *model.Summary) error {
		if slices.ContainsFunc(summary.Sessions, func(s *model.SessionSummary) bool { return isWithdrawn(&s.Labels) }) {
			for _, stream := range tree.Streams {
				unsent = append(unsent, sqlite.Sent{Stream: stream})
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return t.save(ctx, unsent)
}

// withTransfer runs do while nothing else is being sent.
func (s *Sender) withTransfer(ctx context.Context, to Destination, do func(*transfer) error) error {
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	t, err := s.begin(ctx, &to)
	if err != nil {
		return err
	}
	return do(t)
}
