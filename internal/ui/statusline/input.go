package statusline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Input is the JSON that Claude Code gives a statusLine command, or empty. Its
// fields come and go between versions, and any may be null.
type Input []byte

const maxInput = 1 << 20

// ReadInput reads one JSON object, without waiting for the end of the file. After the timeout
// it returns no input, since a status bar may leave stdin open and write nothing.
func ReadInput(r io.Reader, timeout time.Duration) (Input, error) {
	var raw json.RawMessage
	read := make(chan error, 1)
	go func() {
		utf8 := transform.NewReader(io.LimitReader(r, maxInput), unicode.BOMOverride(transform.Nop))
		read <- json.NewDecoder(utf8).Decode(&raw)
	}()
	select {
	case <-time.After(timeout):
		return nil, nil
	case err := <-read:
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		if err != nil || raw[0] != '{' {
			return nil, fmt.Errorf("stdin is not a JSON object of at most %d MiB", maxInput>>20)
		}
		return Input(raw), nil
	}
}

func (in Input) text(path string) string { return gjson.GetBytes(in, path).Str }

func (in Input) number(path string) (float64, bool) {
	value := gjson.GetBytes(in, path)
	return value.Num, value.Type == gjson.Number && value.Num >= 0 && value.Num < 1e15
}

// Session is the id of the session that the line is for.
func (in Input) Session() string { return in.text("session_id") }

func (in Input) transcript() string { return in.text("transcript_path") }

func (in Input) folder() string { return cmp.Or(in.text("workspace.current_dir"), in.text("cwd")) }

func (in Input) isFast() bool { return gjson.GetBytes(in, "fast_mode").Type == gjson.True }

// reportsContext tells whether this version of Claude Code reports its use of the context.
func (in Input) reportsContext() bool {
	return gjson.GetBytes(in, "context_window.current_usage").Exists()
}

// contextLeft is a percentage. The totals beside it describe the last request in
// some versions and the session in others, so they are not used.
func (in Input) contextLeft() (float64, bool) {
	if left, ok := in.number("context_window.remaining_percentage"); ok {
		return left, true
	}
	if used, ok := in.number("context_window.used_percentage"); ok {
		return 100 - used, true
	}
	var used float64
	for _, kind := range []string{"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"} {
		if n, ok := in.number("context_window.current_usage." + kind); ok {
			used += n
		}
	}
	size, ok := in.number("context_window.context_window_size")
	return 100 - 100*used/size, ok && size > 0 && used > 0
}

// permissionMode is the last that the transcript names, since Input does not.
// Within anyone's text the quotes would be escaped.
func (in Input) permissionMode() string {
	const (
		key     = `"permissionMode":"`
		block   = 64 << 10
		overlap = 64 // For a key that spans two blocks.
	)
	info, err := os.Stat(in.transcript())
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}

	file, err := os.Open(in.transcript())
	if err != nil {
		return ""
	}
	defer file.Close()

	value := regexp.MustCompile(`^\w*`)
	buffer := make([]byte, block+overlap)
	for end := info.Size(); end > 0; end -= block {
		n, _ := file.ReadAt(buffer, max(end-block, 0)) // What it could read is all that there is to go on.
		if i := bytes.LastIndex(buffer[:n], []byte(key)); i >= 0 {
			return string(value.Find(buffer[i+len(key) : n]))
		}
	}
	return ""
}
