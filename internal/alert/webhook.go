package alert

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/reading"
	"github.com/hmz/hmz/internal/view"
)

// A notice is the body that a webhook gets.
type notice struct {
	ID string `json:"id"`
	reading.Alert
	Message string `json:"message"` // The alert's text as it is.
}

// A webhook remembers what it has been sent, in a file with an id on each line.
type webhook struct {
	client http.Client
	log    *slog.Logger
	file   string
	sent   map[string]bool // Nil until the file has been read.
}

// Notify posts each current alert to the webhook once, until the context ends.
func (m *Monitor) Notify(ctx context.Context, log *slog.Logger) error {
	w := &webhook{log: log, file: filepath.Join(m.app.Settings.Home, "alerts-sent"), client: http.Client{
		Timeout: 10 * time.Second,
		// A redirected POST becomes a GET, whose success would mean nothing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	defer w.client.CloseIdleConnections()
	return m.perform(ctx, log, duty{"send alerts", func(rules *config.Alerts) bool { return rules.Webhook != "" }, w.deliver})
}

func (w *webhook) deliver(ctx context.Context, rules *config.Alerts, _ *view.View, alerts []raised) error {
	if w.sent == nil {
		text, err := os.ReadFile(w.file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		w.sent = map[string]bool{}
		for id := range strings.FieldsSeq(string(text)) {
			w.sent[id] = true
		}
	}
	for _, a := range slices.Backward(alerts) {
		sum := sha256.Sum256([]byte(a.key))
		if id := hex.EncodeToString(sum[:8]); !w.sent[id] {
			if err := w.post(ctx, rules.Webhook, notice{id, a.Alert, a.Text}); err != nil {
				return err
			}
			if err := w.remember(id); err != nil {
				return err
			}
		}
	}
	return nil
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
	if err = errors.Join(err, ctx.Err()); err != nil {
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

func (w *webhook) remember(id string) error {
	w.sent[id] = true
	f, err := os.OpenFile(w.file, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n" + id) // A line that was torn then spoils no other.
	return errors.Join(err, f.Sync(), f.Close())
}
