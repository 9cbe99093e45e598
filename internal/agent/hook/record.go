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

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hmz/hmz/internal/control/presence"
	"github.com/hmz/hmz/internal/process"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/config"
)

// Serve answers the call on in, and leaves any recording to a process of its own
// that runs recorder, so that the CLI waits for neither a store nor a network.
// That process is started for each prompt too, to see that a server runs.
func (cli *CLI) Serve(s *config.Settings, in io.Reader, out io.Writer, recorder []string) error {
	call := Call{CLI: cli, Settings: s, Caller: presence.Caller}
	var err error
	call.Payload, err = cli.Read(in, time.Now())
	if err != nil {
		return err
	}
	reply, record := call.Answer()
	if reply != (Reply{}) {
		if err := json.NewEncoder(out).Encode(reply); err != nil {
			return err
		}
	}

	if call.Event == sessionStart || call.Event == promptSubmitted {
		recorder = append(recorder, "--"+StartServerFlag)
	} else if len(record) == 0 {
		return nil
	}
	return StartRecorder(recorder, record)
}

// StartServerFlag has a recorder start a server if none runs.
const StartServerFlag = "start-server"

// Read reads a hook's input, which arrives at some moment.
func (cli *CLI) Read(in io.Reader, now time.Time) (Payload, error) {
	var input json.RawMessage
	err := json.NewDecoder(transform.NewReader(in, unicode.BOMOverride(transform.Nop))).Decode(&input)

	var read struct {
		Payload
		Timestamp any `json:"timestamp"` // Each CLI has a form of its own.
		Added     any `json:"hmz"`
	}
	_ = json.Unmarshal(input, &read) // A field of an unexpected type is skipped.
	p := read.Payload
	p.Timestamp = now
	if cli.translate != nil {
		cli.translate(&p, gjson.ParseBytes(input))
	}
	if p.Session == "" {
		return p, errors.Join(fmt.Errorf("the input is not the JSON that %s gives a hook", cli.Name), err)
	}
	return p, nil
}

// StartRecorder starts a command that is to Record some payloads, and does not wait for it.
func StartRecorder[P any](args []string, payloads []P) error {
	body, err := json.Marshal(payloads)
	if err != nil {
		return err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer writer.Close()
	command := exec.Command(args[0], args[1:]...)
	command.Stdin = reader
	command.SysProcAttr = process.Detached()
	if err := errors.Join(command.Start(), reader.Close()); err != nil {
		return err
	}
	_, err = writer.Write(body)
	return errors.Join(err, command.Process.Release())
}

// recordTimeout bounds the life of a recorder.
const recordTimeout = 20 * time.Second

// Record sends a list of a CLI's payloads, unless it is null, to wherever this machine's agents report.
func Record(ctx context.Context, settings *config.Reloader, open gateway.Opener, cli string, in io.Reader) error {
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	body, err := io.ReadAll(in)
	if err != nil || string(body) == "null" {
		return err
	}
	to := gateway.New(settings, open)
	defer func() { _ = to.Close() }() // The answer has told whether it was stored.
	answer, err := to.Post(ctx, "/v1/hooks/"+cli, http.Header{"Content-Type": {"application/json"}}, body)
	if err == nil && !answer.OK() {
		err = fmt.Errorf("the hook was not recorded: %d %s", answer.Code, bytes.TrimSpace(answer.Body))
	}
	return err
}
