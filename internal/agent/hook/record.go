package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/config"
)

// Serve answers the call on in, and leaves any recording to a process of its own
// that runs recorder, so that Claude Code waits for neither a store nor a network.
func Serve(s *config.Settings, in io.Reader, out io.Writer, recorder []string) error {
	var p Payload
	now := time.Now()
	// The error matters only if there is no session: a field of an unexpected type is skipped.
	err := json.NewDecoder(in).Decode(&p)
	if p.Session == "" {
		return errors.Join(errors.New("the input is not the JSON that Claude Code gives a hook"), err)
	}

	p.Timestamp = now
	reply, record := Answer(s, p)
	if reply != (Reply{}) {
		if err := json.NewEncoder(out).Encode(reply); err != nil {
			return err
		}
	}

	if len(record) == 0 {
		return nil
	}
	body, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return startDetached(recorder, body)
}

// startDetached starts a command with body as its input, and does not wait for it.
func startDetached(args []string, body []byte) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer writer.Close()
	command := exec.Command(args[0], args[1:]...)
	command.Stdin = reader
	if err := errors.Join(command.Start(), reader.Close()); err != nil {
		return err
	}
	_, err = writer.Write(body)
	return errors.Join(err, command.Process.Release())
}

// recordTimeout bounds the life of a recorder.
const recordTimeout = 20 * time.Second

// Record sends a list of payloads to wherever this machine's agents report.
func Record(ctx context.Context, settings *config.Reloader, open gateway.Opener, in io.Reader) error {
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	body, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	to, err := gateway.New(settings, open)
	if err != nil {
		return err
	}
	defer func() { _ = to.Close() }() // The answer has told whether it was stored.
	answer, err := to.Post(ctx, "/v1/hooks/claude", http.Header{"Content-Type": {"application/json"}}, body)
	if err == nil && !answer.OK() {
		err = fmt.Errorf("the hook was not recorded: %d %s", answer.Code, bytes.TrimSpace(answer.Body))
	}
	return err
}
