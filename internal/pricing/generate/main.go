// Generate rewrites the embedded list of prices, its notice, and the prices that its tests compare
// with, from the latest releases of genai-prices and pi-ai. It prints where the two disagree. It
// needs Node and npm, and runs in the folder of package pricing.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/pricing/pricelist"
	"github.com/hmz/hmz/internal/pricing/update"
)

const (
	genAIPackage = "@pydantic/genai-prices"
	piPackage    = "@earendil-works/pi-ai"
)

// dump prints genai-prices' data, and what the library itself charges for a short and
// a long request to each model of the providers that coding agents use most.
const dump = `
const lib = await import('` + genAIPackage + `'), providers = await lib.waitForUpdate(), oracle = []
for (const {id, models} of providers.filter(p => ['anthropic', 'openai', 'google', 'deepseek', 'moonshotai'].includes(p.id)))
  for (const model of models)
    for (const [time, input] of [['2026-01-10T02:00:00Z', 30000], ['2026-12-01T12:00:00Z', 300000]]) {
      const usage = {input_tokens: input, cache_read_tokens: 9000, cache_write_tokens: 2000, output_tokens: 700}
      const quote = lib.calcPrice(usage, model.id, {providerId: id, timestamp: new Date(time)})
      if (quote?.model_price.input_mtok && quote.model_price.output_mtok)
        oracle.push([id, model.id, time, input, quote.total_price.toFixed(9)].join(' '))
    }
console.log(JSON.stringify({providers, oracle}))`

// piCopyright is from the licence in pi's repository. Its package says only that it is the MIT licence.
const piCopyright = "Copyright (c) 2025 Mario Zechner"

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

	genAI, oracle, err := readGenAI(scratch)
	if err != nil {
		return err
	}
	pi, err := readPi(scratch)
	if err != nil {
		return err
	}
	earlier, _ := pricing.ReadList("catalogue.txt") // One in an earlier format is made anew.
	list, err := update.Merge(slices.Concat(genAI.List, pi.List), earlier)
	if err != nil {
		return err
	}
	notice, err := noticeFor(list.Sources(), filepath.Join(scratch, "node_modules", genAIPackage, "LICENSE"))
	if err != nil {
		return err
	}

	for _, row := range slices.Concat(genAI.Skipped, pi.Skipped) {
		fmt.Println("skipped", row)
	}
	fmt.Println("Where the sources disagree (input / output / cache read / cache write):")
	for _, d := range update.Disagreements(list, time.Now()) {
		fmt.Printf("%s: genai-prices %s, pi-ai %s\n", d.Row, d.Before, d.After)
	}
	return errors.Join(
		os.WriteFile("catalogue.txt", []byte(list.String()), 0o644),
		os.WriteFile("NOTICE", []byte(notice), 0o644),
		os.WriteFile("testdata/oracle.txt", []byte(strings.Join(oracle, "\n")+"\n"), 0o644),
	)
}

func readGenAI(scratch string) (edition *update.Edition, oracle []string, err error) {
	var release struct {
		Version string               `json:"version"`
		Times   map[string]time.Time `json:"time"`
	}
	if err := outputOf(&release, scratch, "npm", "view", "--json", genAIPackage, "version", "time"); err != nil {
		return nil, nil, err
	}
	install := []string{"install", "--json", "--prefix", scratch, "--ignore-scripts", genAIPackage + "@" + release.Version}
	if err := outputOf(new(any), scratch, "npm", install...); err != nil {
		return nil, nil, err
	}
	var dumped struct {
		Providers json.RawMessage `json:"providers"`
		Oracle    []string        `json:"oracle"`
	}
	if err := outputOf(&dumped, scratch, "node", "--input-type=module", "-e", dump); err != nil {
		return nil, nil, err
	}
	edition, err = update.Read(dumped.Providers, release.Times[release.Version])
	if err != nil {
		return nil, nil, err
	}
	for _, section := range edition.List {
		section.Source.Version = release.Version
	}
	return edition, dumped.Oracle, nil
}

func readPi(scratch string) (*update.Edition, error) {
	var packed []struct {
		File string `json:"filename"`
	}
	// With no tag, npm would take the latest release that supports this machine's Node.
	if err := outputOf(&packed, scratch, "npm", "pack", "--json", "--ignore-scripts", piPackage+"@latest"); err != nil {
		return nil, err
	}
	return update.Fetch(context.Background(), filepath.Join(scratch, packed[0].File), time.Now())
}

// outputOf runs a program in a folder, and decodes the JSON that it prints.
func outputOf(result any, folder, program string, args ...string) error {
	command := exec.Command(program, args...)
	command.Dir = folder
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("%s %s: %w", program, args[0], err)
	}
	return json.Unmarshal(output, result)
}

func noticeFor(sources []pricelist.Source, genAILicence string) (string, error) {
	licence, err := os.ReadFile(genAILicence)
	if err != nil {
		return "", err
	}
	_, terms, _ := strings.Cut(string(licence), "\nPermission")
	return fmt.Sprintf("catalogue.txt and testdata/oracle.txt are derived from %s %s.\n\n%s\n\n"+
		"catalogue.txt is also derived from %s %s.\n\nMIT License\n\n%s\n\nPermission%s",
		genAIPackage, sources[0].Version, licence, piPackage, sources[1].Version, piCopyright, terms), nil
}
