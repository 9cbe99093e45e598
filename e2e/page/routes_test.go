package page

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	. "github.com/hmz/hmz/internal/testutil/hmztest"
)

type reply struct {
	Status     string
	StatusCode int
	Header     http.Header
}

func (s *site) get(path string) (reply, string) {
	s.t.Helper()
	response, err := http.Get(s.url + path)
	must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(s.t, err)
	return reply{response.Status, response.StatusCode, response.Header}, string(body)
}

func read[T any](s *site, path string) (result T) {
	s.t.Helper()
	response, body := s.get(path)
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("GET %s: %s %s", path, response.Status, body)
	}
	must(s.t, json.Unmarshal([]byte(body), &result))
	return result
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEveryViewIsServedUnderAStrictPolicy(t *testing.T) {
	s := newSite(t)
	for _, path := range []string{"/", "/runs", "/run?run=nightly", "/cost?by=agent", "/sessions", "/session", "/search", "/tools", "/compare", "/team"} {
		response, body := s.get(path)
		policy := response.Header.Get("Content-Security-Policy")
		if response.StatusCode != http.StatusOK || !strings.Contains(body, "<main>") {
			t.Errorf("%s: %s %s", path, response.Status, body)
		}
		if !strings.HasPrefix(policy, "default-src 'none';") || regexp.MustCompile(`unsafe|\*|:`).MatchString(policy) {
			t.Errorf("%s has the policy %q", path, policy)
		}
	}
	for _, path := range []string{"/nowhere", "/page/static/nowhere.js", "/page/static/"} {
		response, _ := s.get(path)
		equal(t, path, response.StatusCode, http.StatusNotFound)
	}
}

func TestFilesHaveTheirTypesAndNameNoOtherHostButPerfetto(t *testing.T) {
	s := newSite(t)
	types := map[string]string{".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}
	files, err := os.ReadDir("../../internal/server/web/static")
	must(t, err)
	var hosts []string
	for _, file := range files {
		response, body := s.get(strings.Replace("/page/static/"+file.Name(), "/page/static/index.html", "/", 1))
		kind, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
		equal(t, file.Name(), kind, types[filepath.Ext(file.Name())])
		hosts = append(hosts, regexp.MustCompile(`https?://[\w.-]+`).FindAllString(body, -1)...)
	}
	slices.Sort(hosts)
	equal(t, "hosts", slices.Compact(hosts), []string{"http://www.w3.org" /* SVG's namespace. */, "https://ui.perfetto.dev"})
}

func TestEventsTellOfChangesAndEndWithTheServer(t *testing.T) {
	s := newSite(t)
	response, err := (&http.Client{Timeout: time.Minute}).Get(s.url + "/page/events")
	must(t, err)
	defer response.Body.Close()
	stream := bufio.NewReader(response.Body)
	awaitChange := func() {
		for line := ""; line != "data: changed\n"; {
			line, err = stream.ReadString('\n')
			must(t, err)
		}
	}
	equal(t, "type", response.Header.Get("Content-Type"), "text/event-stream")
	awaitChange()
	s.review()
	awaitChange()
	s.stop()
	_, err = io.ReadAll(stream) // A stream that the server had to cut off is an error.
	must(t, err)
}

type tip struct{ Line, Index int }

type drawing struct {
	Groups []struct {
		Name   string
		Tracks []struct {
			Lines []struct {
				ID                              int
				Start, End                      []int64
				Name, Category, Session, Failed []int
				Key                             []string
			}
		}
	}
	Arrows []struct {
		Kind     string
		From, To tip
	}
	Texts []string
}

// A drawn slice has a text such as "actor: tool 10-30 failed".
type drawn struct {
	tip
	text, details string
}

func (d drawing) slices() (all []drawn) {
	seconds := func(micro int64) float64 { return time.UnixMicro(micro).Sub(Epoch).Seconds() }
	for _, group := range d.Groups {
		for _, track := range group.Tracks {
			for _, l := range track.Lines {
				for i := range l.Start {
					s := drawn{tip: tip{l.ID, i}, text: fmt.Sprintf("%s: %s %v-%v", group.Name, d.Texts[l.Category[i]], seconds(l.Start[i]), seconds(l.End[i]))}
					if slices.Contains(l.Failed, i) {
						s.text += " failed"
					}
					if l.Key != nil {
						s.details = "/page/slice?" + url.Values{"run": {"nightly"}, "in": {d.Texts[l.Session[i]]}, "key": {l.Key[i]}}.Encode()
					}
					all = append(all, s)
				}
			}
		}
	}
	return all
}

func TestTimelineHasThePathTheFlowsAGroupPerAgentAndHandovers(t *testing.T) {
	s := newSite(t)
	s.review()
	s.Send(nightly, Span{Trace: "flow", ID: "flow", Name: "invoke_workflow ship", Start: 1, End: 60, Attrs: Attrs{"gen_ai.operation.name": "invoke_workflow"}})
	d := read[drawing](s, "/page/timeline?run=nightly")
	var texts, arrows []string
	at := map[tip]string{}
	for _, each := range d.slices() {
		texts = append(texts, each.text)
		at[each.tip] = each.text
	}
	for _, a := range d.Arrows {
		arrows = append(arrows, a.Kind+" from "+at[a.From]+" to "+at[a.To])
	}
	equal(t, "slices", texts, []string{
		": llm 0-10", ": tool 10-30", ": session 30-35", ": llm 35-60",
		"run: flow 1-60",
		"actor: session 0-30", "actor: turn 0-30", "actor: llm 0-10", "actor: tool 10-30 failed",
		"reviewer: session 35-60", "reviewer: turn 35-60", "reviewer: llm 35-60",
	})
	equal(t, "arrows", arrows, []string{"handover from actor: turn 0-30 to reviewer: turn 35-60"})
}

func TestEverySliceHasItsDetails(t *testing.T) {
	s := newSite(t)
	s.review()
	type detail struct {
		Name  string
		Value any
	}
	got := map[string][]detail{}
	for _, each := range read[drawing](s, "/page/timeline?run=nightly").slices() {
		if each.details != "" {
			got[each.text] = read[[]detail](s, each.details)
		}
	}
	for text, wanted := range map[string][]detail{
		"actor: session 0-30":      {{"cost_usd", 3.0}},
		"actor: turn 0-30":         {{"prompt", "Fix the cart"}, {"cost_usd", 3.0}},
		"actor: tool 10-30 failed": {{"input", `{"command":"go test"}`}, {"output", "FAIL: TestTotal"}, {"error", true}},
		"reviewer: llm 35-60":      {{"model", "scribe"}, {"output_tokens", 300.0}, {"cost_usd", 4.0}},
	} {
		for _, want := range wanted {
			if !slices.Contains(got[text], want) {
				t.Errorf("%s has %v, without %v", text, got[text], want)
			}
		}
	}
}

func TestSpendingAddsUpAtEveryLengthOfRun(t *testing.T) {
	for length, step := range map[float64]float64{20: 1, 600: 15, 86400: 1800, 200 * 86400: 4 * 86400} {
		s := newSite(t)
		first := Turn("first", "actor", "acting", 0, 1)
		last := Turn("last", "actor", "acting", length-1, length)
		s.Send(nightly, first, first.Chat("scribe", 0, 1, 2000, 100), last, last.Chat("scribe", length-1, length, 1000, 300), last.Chat("unheard-of", length-0.5, length, 7, 2))
		got := read[struct {
			Step   float64 `json:"step_seconds"`
			Models map[string]struct {
				Cost   []float64 `json:"cost_usd"`
				Tokens []float64
			}
		}](s, "/page/spending?run=nightly")
		spent := func(values []float64) []float64 {
			return slices.DeleteFunc(values, func(v float64) bool { return v == 0 })
		}
		what := fmt.Sprintf("over %v seconds, ", length)
		equal(t, what+"step", got.Step, step)
		equal(t, what+"cost", spent(got.Models["scribe"].Cost), []float64{3, 4})
		equal(t, what+"tokens", spent(got.Models["scribe"].Tokens), []float64{2100, 1300})
		equal(t, what+"unpriced tokens", spent(got.Models["unheard-of"].Tokens), []float64{9})
	}
}

func TestAnEmptyStoreHasEmptyReadings(t *testing.T) {
	s := newSite(t)
	_, body := s.get("/page/timeline")
	equal(t, "timeline", body, `{"groups":[],"arrows":[],"texts":[]}`)
	equal(t, "spending", read[struct{ Models map[string]any }](s, "/page/spending").Models, map[string]any{})
}

func TestBadRequestsAreToldWhy(t *testing.T) {
	s := newSite(t)
	s.review()
	for path, want := range map[string]struct {
		code   int
		reason string
	}{
		"/page/timeline?run=absent":                {http.StatusNotFound, "absent"},
		"/page/spending?start=whenever":            {http.StatusBadRequest, "whenever"},
		"/page/slice?run=nightly&in=acting&key=no": {http.StatusNotFound, "nightly holds no such slice"},
		"/page/slice?run=nightly":                  {http.StatusNotFound, "nightly holds no such slice"},
	} {
		if response, body := s.get(path); response.StatusCode != want.code || !strings.Contains(body, want.reason) {
			t.Errorf("%s: %s %s, want %v", path, response.Status, body, want)
		}
	}
}
