// Generate rewrites the embedded price catalogue, its notice, and the prices
// that its tests compare with, from a pinned release of genai-prices. It needs
// Node and npm, and runs in the folder of package pricing.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	library = "@pydantic/genai-prices"
	version = "0.1.13"
)

// dump prints the catalogue, and what the library itself charges for a short and
// a long request to each model of the providers that coding agents use most.
const dump = `
const lib = await import('` + library + `'), providers = await lib.waitForUpdate(), oracle = []
for (const {id, models} of providers.filter(p => ['anthropic', 'openai', 'google', 'deepseek', 'moonshotai'].includes(p.id)))
  for (const model of models)
    for (const [time, input] of [['2026-01-10T02:00:00Z', 30000], ['2026-12-01T12:00:00Z', 300000]]) {
      const usage = {input_tokens: input, cache_read_tokens: 9000, cache_write_tokens: 2000, output_tokens: 700}
      const quote = lib.calcPrice(usage, model.id, {providerId: id, timestamp: new Date(time)})
      if (quote?.model_price.input_mtok && quote.model_price.output_mtok)
        oracle.push([id, model.id, time, input, quote.total_price.toFixed(9)].join(' '))
    }
console.log(JSON.stringify({providers, oracle}))`

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	scratch, err := os.MkdirTemp("", "prices")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	var output []byte
	for _, args := range [][]string{
		{"npm", "install", "--prefix", scratch, "--ignore-scripts", library + "@" + version},
		{"node", "--input-type=module", "-e", dump},
	} {
		command := exec.Command(args[0], args[1:]...)
		command.Dir = scratch
		command.Stderr = os.Stderr
		output, err = command.Output()
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
	}

	var dumped struct {
		Providers []map[string]any `json:"Providers"`
		Oracle    []string         `json:"Oracle"`
	}
	if err := json.Unmarshal(output, &dumped); err != nil {
		return err
	}

	catalogue, err := encode(dumped.Providers)
	if err != nil {
		return err
	}
	licence, err := os.ReadFile(filepath.Join(scratch, "node_modules", library, "LICENSE"))
	if err != nil {
		return err
	}

	notice := fmt.Sprintf("catalogue.txt and testdata/oracle.txt are derived from %s %s.\n\n%s",
		library, version, licence)
	for name, text := range map[string]string{
		"catalogue.txt":       catalogue,
		"NOTICE":              notice,
		"testdata/oracle.txt": strings.Join(dumped.Oracle, "\n") + "\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// encode writes a paragraph for each provider: a line of JSON about it, then one
// for each model. So hmz decodes only the providers it meets, and diffs are short.
func encode(providers []map[string]any) (string, error) {
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	for _, provider := range providers {
		records := []any{pick(provider, "id", "provider_match", "model_match", "fallback_model_providers")}
		for _, model := range provider["models"].([]any) {
			record := pick(model.(map[string]any), "id", "match", "context_window", "prices", "price_variants")
			records = append(records, record)
		}
		for _, record := range records {
			if err := rewriteLookahead(record); err != nil {
				return "", err
			}
			if err := lines.Encode(record); err != nil {
				return "", err
			}
		}
		text.WriteByte('\n')
	}
	return strings.TrimSpace(text.String()) + "\n", nil
}

func pick(from map[string]any, keys ...string) map[string]any {
	picked := map[string]any{}
	for _, key := range keys {
		if from[key] != nil {
			picked[key] = from[key]
		}
	}
	return picked
}

// lookahead matches ^(?!X)Y, where groups in X are not nested.
var lookahead = regexp.MustCompile(`^\^\(\?!((?:[^()]|\([^()]*\))*)\)(.*)$`)

// rewriteLookahead turns ^(?!X)Y, which Go's regexp lacks, into "^Y and not ^X".
func rewriteLookahead(value any) error {
	var inner []any
	switch value := value.(type) {
	case []any:
		inner = value
	case map[string]any:
		pattern, _ := value["regex"].(string)
		if parts := lookahead.FindStringSubmatch(pattern); parts != nil {
			delete(value, "regex")
			value["and"] = []any{
				map[string]any{"regex": "^" + parts[2]},
				map[string]any{"not": map[string]any{"regex": "^" + parts[1]}},
			}
		} else if _, err := regexp.Compile(pattern); err != nil {
			return err
		}
		for _, v := range value {
			inner = append(inner, v)
		}
	}

	for _, v := range inner {
		if err := rewriteLookahead(v); err != nil {
			return err
		}
	}
	return nil
}
