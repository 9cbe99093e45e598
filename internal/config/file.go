package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is the path of the settings file, which need not exist.
func (s *Settings) File() string { return filepath.Join(s.Home, "config.toml") }

// readText reads a file as UTF-8, converting it if it starts with a byte order mark.
func readText(path string) ([]byte, error) {
	raw, err := os.ReadFile(path)
	if err == nil {
		raw, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	}
	return raw, err
}

func (s *Settings) readFile() error {
	raw, err := readText(s.File())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = s.decode(raw)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.File(), err)
	}
	return nil
}

// decode sets what the file's text sets, and validates it. An error names its line.
func (s *Settings) decode(raw []byte) error {
	var file map[string]any
	if err := toml.Unmarshal(raw, &file); err != nil {
		return withLineNumber(err, raw)
	}
	if err := cmp.Or(checkTables(file), checkKinds(file, reflect.TypeFor[Settings](), nil)); err != nil {
		return locate(err, raw)
	}
	if err := toml.NewDecoder(bytes.NewReader(raw)).DisallowUnknownFields().Decode(s); err != nil {
		return withLineNumber(err, raw)
	}

	var contentErr error
	if err := s.setContent(s.Content); err != nil {
		contentErr = faultIn("content").withCause("%v", err)
	}
	var ticketErr error
	if err := s.setTicketPattern(s.TicketPattern); err != nil {
		ticketErr = faultIn("ticket_pattern").withCause("ticket_pattern: %v", err)
	}
	faults := []error{contentErr, ticketErr, s.checkPrices(), s.Statusline.check(), s.Alerts.check(), s.Retention.check(), s.checkLogin()}
	for i, fault := range faults {
		faults[i] = locate(fault, raw)
	}
	return errors.Join(faults...)
}

// withLineNumber adds the line to an error of the TOML decoder.
func withLineNumber(err error, raw []byte) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		hint := ""
		if len(key) > 2 && key[0] == "prices" {
			hint = `; a model's name that has a dot needs quotes, as in [prices."my-model-1.5"]`
		}
		return fmt.Errorf("line %d: there is no setting %s%s", line, strings.Join(key, "."), hint)
	}
	if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := decodeErr.Position()
		if lines := bytes.Split(raw, []byte("\n")); line <= len(lines) && column <= len(lines[line-1]) {
			// The decoder would name the character's first byte.
			if r, _ := utf8.DecodeRune(lines[line-1][column-1:]); strings.ContainsRune("\u00a0“”‘’", r) {
				return fmt.Errorf("line %d: %#U is not a plain space or quote, as can happen in pasted text: type it again", line, r)
			}
		}
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(decodeErr.Error(), "toml: "))
	}
	return err
}
