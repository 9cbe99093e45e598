package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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

// decode sets what the file's text sets, and validates it.
func (s *Settings) decode(raw []byte) error {
	if err := checkTables(raw); err != nil {
		return err
	}
	if err := toml.NewDecoder(bytes.NewReader(raw)).DisallowUnknownFields().Decode(s); err != nil {
		return withLineNumber(err)
	}
	return errors.Join(
		s.setContent(s.Content),
		s.checkPrices(),
		s.Statusline.check(),
		s.Alerts.check(),
		s.Retention.check(),
	)
}

// withLineNumber adds the line to an error of the TOML decoder.
func withLineNumber(err error) error {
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
		line, _ := decodeErr.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(decodeErr.Error(), "toml: "))
	}
	return err
}

func (s *Settings) checkPrices() error {
	for model, price := range s.Prices {
		if price.Input == nil || price.Output == nil {
			return fmt.Errorf("the price of %s needs input and output, in dollars for a million tokens", model)
		}
		rates := []*float64{price.Input, price.Output, price.CacheRead, price.CacheWrite, price.CacheWrite1h}
		for _, dollars := range rates {
			if dollars != nil && !(*dollars >= 0 && *dollars <= 1e5) {
				return fmt.Errorf("the price of %s has %v, which is not between 0 and 100000 dollars for a million tokens",
					model, *dollars)
			}
		}
	}
	return nil
}
