package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/alerts"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
)

// A notice is the body that a webhook gets.
type notice struct {
	ID string `json:"id"`
	report.Alert
	Message string `json:"message"` // The alert's text as it is.
}

// A webhook posts the alerts in an outbox.
type webhook struct {
	client http.Client
	log    *slog.Logger
	outbox outbox
}

// Notify posts each current alert to the webhook once, until the context ends.
func (m *Monitor) Notify(ctx context.Context) {
	w := &webhook{
		log:    m.Log,
		outbox: outbox{folder: m.Settings.Current().Home},
		client: http.Client{
			Timeout: 10 * time.Second,
			// A redirected POST becomes a GET, whose success would mean nothing.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	defer w.client.CloseIdleConnections()
	m.run(ctx, job{
		name:       "send alerts",
		enabled:    func(rules *config.Alerts) bool { return rules.Webhook != "" },
		handle:     w.queue,
		afterCheck: w.deliver,
	})
}

func (w *webhook) queue(_ context.Context, current []alerts.Current) error {
	var notices []notice
	for _, a := range slices.Backward(current) {
		notices = append(notices, notice{ID: a.ID, Alert: a.Alert, Message: a.Text})
	}
	return w.outbox.add(notices, time.Now())
}

// deliver tries each alert that is due. Each has a pause of its own, so that one which is refused holds back no other.
func (w *webhook) deliver(ctx context.Context, rules *config.Alerts) error {
	due, err := w.outbox.due(time.Now())
	began := time.Now()
	for _, pending := range due {
		if ctx.Err() != nil || pending.pause > 0 && time.Since(began) > checkInterval {
			break // New alerts come before more of those that failed.
		}
		failure := w.post(ctx, rules.Webhook, pending.Notice)
		switch {
		case failure == nil:
		case time.Since(pending.Queued) < deliverWithin:
			pending.postpone(time.Now())
			w.log.Warn("cannot send an alert", "error", failure, "alert", pending.Notice.Message, "again_in", pending.pause)
			continue
		default:
			w.log.Error("gave up on an alert after a day", "error", failure, "alert", pending.Notice.Message)
		}
		err = errors.Join(err, w.outbox.done(pending, time.Now()))
	}
	return err
}

func (w *webhook) post(ctx context.Context, address string, n notice) error {
	if n.Run != "" && n.Kind != alerts.RunBudget {
		n.Text = n.Run + ": " + n.Text
	}
	// Chat services show the key text, in which an agent's "<!channel>" would be obeyed.
	n.Text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(n.Text)
	body, _ := json.Marshal(n) // Texts and times before the year 10000 always encode.
	// A post that has begun is finished, or a restart would repeat it.
	request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, address, bytes.NewReader(body))
	err = errors.Join(err, ctx.Err())
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", n.ID)
	response, err := w.client.Do(request)
	if err != nil {
		return fmt.Errorf("the webhook cannot be reached: %w", errors.Unwrap(err)) // Without its URL, which is often a secret.
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge || code == http.StatusUnprocessableEntity:
		w.log.Warn("the webhook refused an alert, which will not be sent again", "status", response.Status, "alert", n.Message)
	case code/100 != 2:
		return fmt.Errorf("the webhook answered %s", response.Status)
	}
	return nil
}
