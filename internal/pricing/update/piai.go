package update

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hmz/hmz/internal/lazy"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// piModel is a model in one of pi-ai's data files.
type piModel struct {
	ID       string `json:"id"`
	Provider string `json:"provider"`
	Type     string `json:"type"`
	Window   int64  `json:"contextWindow"`
	Cost     *struct {
		piRates
		Tiers []piRates `json:"tiers"`
	} `json:"cost"`
}

type piRates struct {
	Above      int64   `json:"inputTokensAbove"`
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// piSellers gives genai-prices' id of the sellers that pi-ai calls something else.
var piSellers = map[string]string{
	"amazon-bedrock":        "aws",
	"cloudflare-workers-ai": "cloudflare",
	"kimi-coding":           "moonshotai",
	"xai":                   "x-ai",
}

// piPlans matches pi-ai's subscriptions, and its second copies of a maker's list. hmz gives the
// list price for work under a subscription, so these are left to the maker's rows.
var piPlans = lazy.Regexp(`-plan|-cn$|^openai-codex$|^google-`)

// piRouters matches the names that stand for whichever model a router picks. Their price is not zero.
var piRouters = lazy.Regexp(`^openrouter/|(?:^|[/-])(?:auto|router)(?:$|-)|fusion`)

// addPiFile adds one of pi-ai's data files, which has its models by API and then by key.
func (e *Edition) addPiFile(data []byte, source pricelist.Source) error {
	var apis map[string]map[string]piModel
	if err := json.Unmarshal(data, &apis); err != nil {
		return describeJSON(err)
	}
	rows := map[string][]*pricelist.Row{}
	for _, models := range apis {
		for key, m := range models {
			if m.Provider == "" || m.Cost == nil {
				return fmt.Errorf("it is not a list of prices: %s has no provider or no cost", key)
			}
			isChat := m.Type == "chat" || m.Type == ""
			isRouter := m.Cost.Input <= 0 && piRouters().MatchString(m.ID)
			if isChat && !isRouter && !piPlans().MatchString(m.Provider) {
				seller := cmp.Or(piSellers[m.Provider], m.Provider)
				rows[seller] = append(rows[seller], m.row())
			}
		}
	}
	for _, seller := range slices.Sorted(maps.Keys(rows)) {
		slices.SortFunc(rows[seller], func(a, b *pricelist.Row) int { return strings.Compare(a.ID, b.ID) })
		if err := e.add(source, &pricelist.Seller{ID: seller}, rows[seller]); err != nil {
			return err
		}
	}
	return nil
}

func (m *piModel) row() *pricelist.Row {
	rate := func(of func(piRates) float64) *pricelist.Rate {
		r := &pricelist.Rate{Base: of(m.Cost.piRates)}
		for _, tier := range m.Cost.Tiers {
			r.Steps = append(r.Steps, pricelist.Step{Start: tier.Above, Price: of(tier)})
		}
		return r
	}
	rates := pricelist.Rates{
		Input:  rate(func(r piRates) float64 { return r.Input }),
		Output: rate(func(r piRates) float64 { return r.Output }),
	}
	// A cache rate of zero stands for none, not for no charge.
	if m.Cost.CacheRead != 0 {
		rates.CacheRead = rate(func(r piRates) float64 { return r.CacheRead })
	}
	if m.Cost.CacheWrite != 0 {
		rates.CacheWrite = rate(func(r piRates) float64 { return r.CacheWrite })
	}
	return &pricelist.Row{ID: m.ID, Window: m.Window, Prices: pricelist.Schedule{{Prices: rates}}}
}

const piDataFolder = "package/dist/providers/data"

// readPiPackage reads pi-ai's npm package. It runs nothing, and unpacks nothing to disk.
func readPiPackage(archive []byte) (*Edition, error) {
	files, err := unpack(archive, func(name string) bool {
		return name == "package/package.json" || path.Dir(name) == piDataFolder
	})
	if err != nil {
		return nil, fmt.Errorf("the archive is cut short or damaged: %w", err)
	}
	var about struct {
		Generated time.Time         `json:"generatedAt"`
		Files     map[string]string `json:"files"`
	}
	var pkg struct {
		Version string `json:"version"`
	}
	err = errors.Join(json.Unmarshal(files[".manifest.json"], &about), json.Unmarshal(files["package.json"], &pkg))
	if err != nil || strings.ContainsFunc(pkg.Version, unicode.IsSpace) {
		return nil, errors.New("the archive is not pi-ai's package, or not in a layout that this hmz knows")
	}

	source := pricelist.Source{
		Name:    pricelist.PiAI,
		Version: pkg.Version,
		Date:    about.Generated.UTC().Format(time.DateOnly),
	}
	edition := new(Edition)
	for _, name := range slices.Sorted(maps.Keys(about.Files)) {
		if files[name] == nil {
			return nil, fmt.Errorf("the archive lacks %s", name)
		}
		if err := edition.addPiFile(files[name], source); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return edition, nil
}

// unpack returns the wanted files of a .tgz archive, by their base names.
func unpack(archive []byte, wanted func(name string) bool) (map[string][]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	whole, err := readAtMost(unzipped) // To its end, where its checksum is.
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	entries := tar.NewReader(bytes.NewReader(whole))
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err == nil && wanted(header.Name) {
			files[path.Base(header.Name)], err = readAtMost(entries)
		}
		if err != nil {
			return nil, err
		}
	}
}
