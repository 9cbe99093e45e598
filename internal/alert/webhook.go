package alert

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/view"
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
func (m *Monitor) Notify(ctx context.Context, log *slog.Logger) error {
	w := &webhook{log: log, outbox: outbox{folder: m.app.Settings.Home}, client: http.Client{
		Timeout: 10 * time.Second,
		// A redirected POST becomes a GET, whose success would mean nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	defer w.client.CloseIdleConnections()
	return m.perform(ctx, log, duty{
		name:    "send alerts",
		enabled: func(rules *config.Alerts) bool { return rules.Webhook != "" },
		do:      w.queue,
		always:  w.deliver,
	})
}

func (w *webhook) queue(_ context.Context, _ *config.Alerts, _ *view.Result, alerts []raised) error {
	var notices []notice
	for _, a := range slices.Backward(alerts) {
		sum := sha256.Sum256([]byte(a.key))
		notices = append(notices, notice{hex.EncodeToString(sum[:8]), a.Alert, a.Text})
	}
	return w.outbox.add(notices, time.Now())
}

// deliver tries each alert that is due. Each has a pause of its own, so that one which is refused holds back no other.
func (w *webhook) deliver(ctx context.Context, rules *config.Alerts) error {
	due, err := w.outbox.due(time.Now())
	began := time.Now()
	for _, letter := range due {
		if ctx.Err() != nil || letter.pause > 0 && time.Since(began) > lookEvery {
			break // New alerts come before more of those that failed.
		}
		failure := w.post(ctx, rules.Webhook, letter.Notice)
		switch {
		case failure == nil:
		case time.Since(letter.Queued) < deliverWithin:
			letter.postpone(time.Now())
			w.log.Warn("cannot send an alert", "error", failure, "alert", letter.Notice.Message, "again_in", letter.pause)
			continue
		default:
			w.log.Error("gave up on an alert after a day", "error", failure, "alert", letter.Notice.Message)
		}
		err = errors.Join(err, w.outbox.done(letter))
	}
	return err
}

func (w *webhook) post(ctx context.Context, address string, n notice) error {
	if n.Run != "" && n.Kind != runBudget {
		n.Text = n.Run + ": " + n.Text
	}
	// Chat services show the key text, in which an agent's "<!channel>" would be obeyed.
	n.Text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(n.Text)
	body, _ := json.Marshal(n) // Texts and times of this era always encode.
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
