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

// File is where the settings may be written down.
func (s *Settings) File() string { return filepath.Join(s.Home, "config.toml") }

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
		err = checkPlaces(raw)
	}
	if err == nil {
		err = explain(toml.NewDecoder(bytes.NewReader(raw)).DisallowUnknownFields().Decode(s))
	}
	if err == nil {
		err = errors.Join(s.setContent(s.Content), s.checkPrices(), s.Statusline.check(), s.Alerts.check(), s.Retention.check())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.File(), err)
	}
	return nil
}

// explain adds the line to an error of the TOML decoder.
func explain(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		key := unknown.Errors[0].Key()
		hint := ""
		if len(key) > 2 && key[0] == "prices" {
			hint = `; a model's name that has a dot needs quotes, as in [prices."my-model-1.5"]`
		}
		return fmt.Errorf("line %d: there is no setting %s%s", line, strings.Join(key, "."), hint)
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(fault.Error(), "toml: "))
	}
	return err
}

func (s *Settings) checkPrices() error {
	for model, own := range s.Prices {
		if own.Input == nil || own.Output == nil {
			return fmt.Errorf("the price of %s needs input and output, in dollars for a million tokens", model)
		}
		for _, dollars := range []*float64{own.Input, own.Output, own.CacheRead, own.CacheWrite, own.CacheWrite1h} {
			if dollars != nil && !(*dollars >= 0 && *dollars <= 1e5) {
				return fmt.Errorf("the price of %s has %v, which is not between 0 and 100000 dollars for a million tokens", model, *dollars)
			}
		}
	}
	return nil
}
