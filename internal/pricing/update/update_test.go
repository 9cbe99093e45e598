package update

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/pricing"
	"github.com/hmz/hmz/internal/pricing/pricelist"
)

var today = time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)

func genAI(models string) string {
	return `[{"id": "acme", "model_match": {"starts_with": "acme-"}, "models": [` + models + `]}]`
}

func acme(name string, input float64) string {
	return fmt.Sprintf(`{"id": %q, "match": {"equals": %[1]q}, "prices": {"input_mtok": %v, "output_mtok": 9}}`, name, input)
}

const piFile = `{"api": {
	"chat:acme-new": {"id": "acme-new", "provider": "acme", "type": "chat", "cost": {"input": 4, "output": 8, "cacheRead": 0}},
	"chat:acme-1": {"id": "acme-1", "provider": "acme", "type": "chat", "cost": {"input": 7, "output": 9}}}}`

func piPackage(t *testing.T, listed string) string {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	err := files.AddFS(fstest.MapFS{
		"package/package.json":           {Data: []byte(`{"version": "9.0.0"}`)},
		piDataFolder + "/.manifest.json": {Data: []byte(`{"generatedAt": "2030-01-01T10:00:00Z", "files": {"` + listed + `": ""}}`)},
		piDataFolder + "/acme.json":      {Data: []byte(piFile)},
	})
	if err := errors.Join(err, files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

// serve answers each path with a body, in which URL stands for the server's own address.
func serve(t *testing.T, bodies map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, found := bodies[r.URL.Path]
		switch {
		case !found:
			http.NotFound(w, r)
		case r.URL.Path == "/dropped":
			w.Header().Set("Content-Length", strconv.Itoa(len(body)+1))
		case r.URL.Path == "/latest":
			body = strings.ReplaceAll(body, "URL", "http://"+r.Host)
		}
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func inputRate(file, name string) float64 {
	request := pricing.Request{Model: name, At: model.TimeOf(today), Tokens: model.Tokens{Input: 1e6}}
	return pricing.OpenCatalog(file, nil, nil).Price(&request).Cost.Dollars()
}

func TestAnUpdateTakesBothSourcesAndSaysWhatChanged(t *testing.T) {
	file := filepath.Join(t.TempDir(), "prices.txt")
	url := serve(t, map[string]string{
		"/data.json": genAI(acme("acme-1", 1) + "," + acme("acme-retired", 2)),
		"/next.json": genAI(acme("acme-1", 3)),
		"/latest":    `{"dist": {"tarball": "URL/pi.tgz"}}`,
		"/pi.tgz":    piPackage(t, "acme.json"),
	})
	run := func(at time.Time, places ...string) *Report {
		report, err := Run(t.Context(), file, places, at)
		if err != nil {
			t.Fatal(err)
		}
		return report
	}

	first := run(today, url+"/data.json", url+"/latest")
	wantSources := []pricelist.Source{{Name: "genai-prices", Date: "2030-01-02"}, {Name: "pi-ai", Version: "9.0.0", Date: "2030-01-01"}}
	disagreement := Difference{Row: "acme/acme-1", Before: "1 / 9 / 1 / 1", After: "7 / 9 / 7 / 7"}
	if len(first.Changes) != 3 || !slices.Equal(first.Sources, wantSources) || !slices.Contains(first.Disagreements, disagreement) {
		t.Errorf("got %+v and %+v", first.Changes, first.Sources)
	}

	revision := pricing.OpenCatalog(file, nil, nil).Revision()
	if again := run(today.AddDate(0, 0, 1), url+"/data.json"); len(again.Changes) != 0 {
		t.Errorf("the same list changed %+v", again.Changes)
	}
	if pricing.OpenCatalog(file, nil, nil).Revision() != revision {
		t.Error("the same list would have all history priced again")
	}

	want := []Difference{{Row: "acme/acme-1", Before: "1 / 9 / 1 / 1", After: "3 / 9 / 3 / 3"}}
	if next := run(today.AddDate(0, 0, 2), url+"/next.json"); !slices.Equal(next.Changes, want) {
		t.Errorf("got %+v", next.Changes)
	}
	for name, want := range map[string]float64{"acme-1": 3, "acme-new": 4, "acme-retired": 2, "claude-haiku-4-5": 1} {
		if got := inputRate(file, name); got != want {
			t.Errorf("%s costs %v, not %v", name, got, want)
		}
	}
}

func TestABadDownloadChangesNothing(t *testing.T) {
	good := genAI(acme("acme-1", 5))
	archive := piPackage(t, "acme.json")
	bad := map[string][2]string{
		"/cut":      {good[:len(good)-9], "cut short"},
		"/dropped":  {good, "the download failed"},
		"/empty":    {"", "neither"},
		"/none":     {"[]", "no prices"},
		"/page":     {"<html>Sign in</html>", "neither"},
		"/error":    {`{"message": "rate limit"}`, "not a list of prices"},
		"/negative": {genAI(acme("acme-1", -1)), "acme/acme-1: it has a rate of -1"},
		"/text":     {genAI(`{"id": "x", "prices": {"input_mtok": "3"}}`), "cannot be a string"},
		"/null":     {genAI(`{"id": "x", "prices": []}, null`), "no prices"},
		"/pattern":  {genAI(`{"id": "x", "match": {"regex": "("}, "prices": {"input_mtok": 3}}`), "not a regular expression"},
		"/cut.tgz":  {archive[:len(archive)-4], "cut short"},
		"/part.tgz": {piPackage(t, "other.json"), "lacks other.json"},
	}
	bodies := map[string]string{"/first": genAI(acme("acme-1", 1)), "/good": good}
	for path, c := range bad {
		bodies[path] = c[0]
	}
	bad["/absent?key=hidden"] = [2]string{"", "/absent: the server answered 404"}
	url := serve(t, bodies)
	file := filepath.Join(t.TempDir(), "prices.txt")
	if _, err := Run(t.Context(), file, []string{url + "/first"}, today); err != nil {
		t.Fatal(err)
	}

	for path, c := range bad {
		_, err := Run(t.Context(), file, []string{url + "/good", url + path}, today)
		if err == nil || !strings.Contains(err.Error(), c[1]) || inputRate(file, "acme-1") != 1 {
			t.Errorf("%s: got %v, want %q and the earlier price", path, err, c[1])
		}
	}
}

func TestARowWithAnUnknownConditionIsSkipped(t *testing.T) {
	weekends := `{"id": "acme-2", "prices": [{"prices": {"input_mtok": 2}}, {"constraint": {"weekday": 6}, "prices": {"input_mtok": 1}}]}`
	fuzzy := `{"id": "acme-3", "match": {"sounds_like": "acme"}, "prices": {"input_mtok": 2}}`
	edition, err := Read([]byte("\ufeff"+genAI(acme("acme-1", 1)+","+weekends+","+fuzzy)), today)
	if err != nil || !slices.Equal(edition.Skipped, []string{"acme/acme-2", "acme/acme-3"}) || len(edition.List[0].Rows()) != 1 {
		t.Errorf("got %+v, %v", edition, err)
	}
}

func TestADamagedCopyIsAWarningUntilItIsReplaced(t *testing.T) {
	file := filepath.Join(t.TempDir(), "prices.txt")
	url := serve(t, map[string]string{"/": genAI(acme("acme-1", 1))})
	if _, err := Run(t.Context(), file, []string{url}, today); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(file, 90); err != nil {
		t.Fatal(err)
	}
	if warnings := pricing.OpenCatalog(file, nil, nil).Warnings(); len(warnings) != 1 || inputRate(file, "claude-haiku-4-5") != 1 {
		t.Errorf("got %q", warnings)
	}
	if _, err := Run(t.Context(), file, []string{url}, today); err != nil || inputRate(file, "acme-1") != 1 {
		t.Errorf("it was not replaced: %v", err)
	}
}

func TestDailyUpdatesOnlyWhenAskedAndDue(t *testing.T) {
	folder := t.TempDir()
	file := filepath.Join(folder, "prices.txt")
	source := filepath.Join(folder, "data.json")
	synctest.Test(t, func(t *testing.T) {
		var on atomic.Bool
		go Daily(t.Context(), file, func() ([]string, bool) { return []string{source}, on.Load() }, slog.New(slog.DiscardHandler))
		after := func(wait time.Duration, listed, want float64) {
			t.Helper()
			synctest.Wait()
			if err := os.WriteFile(source, []byte(genAI(acme("acme-1", listed))), 0o600); err != nil {
				t.Fatal(err)
			}
			time.Sleep(wait)
			synctest.Wait()
			if got := inputRate(file, "acme-1"); got != want {
				t.Fatalf("the rate is %v, not %v", got, want)
			}
			_ = os.Chtimes(file, time.Now(), time.Now()) // The file system does not share this clock.
		}
		after(time.Hour, 1, 0)
		on.Store(true)
		after(2*time.Minute, 1, 1)
		after(23*time.Hour, 2, 1)
		after(25*time.Hour, 2, 2)
	})
}

func FuzzRead(f *testing.F) {
	f.Add(genAI(acme("acme-1", 1)))
	f.Add(genAI(`{"id": "acme-2", "match": {"or": [{"regex": "^(?!a)b"}]}, "prices": [{"prices": {"input_mtok": ` +
		`{"base": 1, "tiers": [{"start": 5, "price": 2}]}}}], "price_variants": [{"when": {"service_tier": "flex"}}]}`))
	f.Add(piFile)
	f.Fuzz(func(t *testing.T, data string) {
		edition, err := Read([]byte(data), today)
		if err != nil {
			return
		}
		list, err := pricelist.Parse(edition.List.String())
		if err != nil || list.Revision() != edition.List.Revision() {
			t.Fatalf("what was accepted cannot be read back: %v", err)
		}
		changes(list, nil, list, today)
	})
}
