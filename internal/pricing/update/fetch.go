package update

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/hmz/hmz/internal/pricing/pricelist"
)

// PublicSources are where genai-prices and pi-ai publish their latest data.
var PublicSources = []string{
	"https://raw.githubusercontent.com/pydantic/genai-prices/main/prices/new_data/v2/data.json",
	"https://registry.npmjs.org/@earendil-works/pi-ai/latest",
}

const (
	maxSize         = 64 << 20
	downloadTimeout = 2 * time.Minute
)

// Fetch reads the prices at a URL or in a file. What has no date of its own is dated now.
func Fetch(ctx context.Context, place string, now time.Time) (*Edition, error) {
	edition, err := fetch(ctx, place, now)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", withoutSecrets(place), err)
	}
	return edition, nil
}

func fetch(ctx context.Context, place string, now time.Time) (*Edition, error) {
	data, err := load(ctx, place)
	if err != nil {
		return nil, err
	}
	// An npm registry describes a release, and says where its package is.
	var release struct {
		Dist struct {
			Tarball string `json:"tarball"`
		} `json:"dist"`
	}
	if isURL(place) && json.Unmarshal(data, &release) == nil && isURL(release.Dist.Tarball) {
		data, err = load(ctx, release.Dist.Tarball)
		if err != nil {
			return nil, err
		}
	}
	return Read(data, now)
}

// Read reads genai-prices' data.json, or pi-ai's package or one of its data files.
func Read(data []byte, now time.Time) (*Edition, error) {
	edition, err := read(data, now.UTC().Format(time.DateOnly))
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(edition.List, func(s *pricelist.Section) bool { return len(s.Rows()) > 0 }) {
		return nil, errors.New("it has no prices")
	}
	return edition, nil
}

func read(data []byte, today string) (*Edition, error) {
	if http.DetectContentType(data) == "application/x-gzip" {
		return readPiPackage(data)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	switch start := bytes.TrimSpace(data); {
	case bytes.HasPrefix(start, []byte("[")):
		return readGenAI(data, pricelist.Source{Name: pricelist.GenAIPrices, Date: today})
	case bytes.HasPrefix(start, []byte("{")):
		edition := new(Edition)
		return edition, edition.addPiFile(data, pricelist.Source{Name: pricelist.PiAI, Date: today})
	}
	return nil, errors.New("it is neither genai-prices' data.json, nor pi-ai's package or one of its data files")
}

func isURL(place string) bool {
	return strings.HasPrefix(place, "https://") || strings.HasPrefix(place, "http://")
}

func withoutSecrets(place string) string {
	address, err := url.Parse(place)
	if err != nil || !isURL(place) {
		return place
	}
	address.User = nil
	address.RawQuery = ""
	return address.String()
}

func load(ctx context.Context, place string) ([]byte, error) {
	if !isURL(place) {
		file, err := os.Open(place)
		if err != nil {
			return nil, errors.Unwrap(err) // The caller names the file.
		}
		defer file.Close()
		return readAtMost(file)
	}

	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	data, err := readAtMost(response.Body)
	if err != nil {
		return nil, fmt.Errorf("the download failed: %w", err)
	}
	return data, nil
}

func readAtMost(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxSize+1))
	if len(data) > maxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	}
	return data, err
}
