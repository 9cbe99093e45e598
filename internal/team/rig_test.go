package team_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/fact"
	"github.com/hmz/hmz/internal/logsync"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/roster"
	"github.com/hmz/hmz/internal/server"
	"github.com/hmz/hmz/internal/server/web"
	"github.com/hmz/hmz/internal/storage"
	"github.com/hmz/hmz/internal/storage/sqlite"
	"github.com/hmz/hmz/internal/storage/storagetest"
	"github.com/hmz/hmz/internal/team"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A rig is a team's store with two collectors, behind a proxy that records what passes and can fail.
type rig struct {
	*hmztest.Machine
	t      *testing.T
	server *server.Server
	url    string

	mu         sync.Mutex
	collectors []http.Handler
	wire       bytes.Buffer
	requests   int
	fate       func() fate
}

type fate int

const (
	delivered fate = iota
	requestLost
	answerLost
)

// A storeMaker gives the DSN of a new store, which is empty for the embedded one.
type storeMaker func() string

func embedded() string { return "" }

func newRig(t *testing.T, newStore storeMaker, settings ...string) *rig {
	r := &rig{t: t, fate: func() fate { return delivered }}
	r.replaceStore(newStore(), settings...)
	proxy := httptest.NewServer(r)
	t.Cleanup(proxy.Close)
	r.url = proxy.URL
	return r
}

// replaceStore puts new collectors on a store behind the same address.
func (r *rig) replaceStore(dsn string, settings ...string) {
	r.collectors = nil
	folder := r.t.TempDir()
	for range 2 {
		m := hmztest.New(r.t)
		m.Env["HMZ_TOKEN"] = "sesame"
		m.Env["HMZ_STORE"] = dsn
		m.Env["HMZ_HOME"] = folder
		must(0, os.WriteFile(filepath.Join(folder, "config.toml"), []byte(strings.Join(settings, "\n")), 0o600))
		m.Restart()
		r.server, _ = m.Serve(func(s *server.Server) {
			s.RegisterWithdrawal(m.Service.Withdraw)
			s.RegisterControl(m.Service, m.Fleet())
			web.Register(s, m.Service)
		})
		r.Machine = m
		r.collectors = append(r.collectors, httputil.NewSingleHostReverseProxy(must(url.Parse(r.server.URL))))
	}
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body := must(io.ReadAll(request.Body))
	request.Body = io.NopCloser(bytes.NewReader(body))
	if request.Header.Get("Content-Encoding") == "gzip" {
		body = must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(body)))))
	}
	r.mu.Lock()
	r.wire.Write(must(httputil.DumpRequest(request, false)))
	r.wire.Write(body)
	r.requests++
	collector := r.collectors[r.requests%2]
	fate := r.fate()
	r.mu.Unlock()

	switch fate {
	case delivered:
		collector.ServeHTTP(w, request)
		return
	case answerLost:
		collector.ServeHTTP(httptest.NewRecorder(), request)
	case requestLost:
	}
	http.Error(w, "down", http.StatusBadGateway)
}

func (r *rig) token(user string, role access.Role) string {
	return must(roster.Roster{Store: r.Store}.CreateToken(r.t.Context(), access.Person{User: user, Role: role}))
}

// ask returns the status and the body of a request with a token.
func (r *rig) ask(token, method, path, body string) (int, string) {
	request := must(http.NewRequestWithContext(r.t.Context(), method, r.server.URL+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(logsync.VersionHeader, "1")
	response, err := http.DefaultClient.Do(request)
	must(0, err)
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return response.StatusCode, must(bufio.NewReader(response.Body).ReadString('\n'))
	}
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

// expectOutput checks each user's output tokens, such as "first 7, second 3".
func (r *rig) expectOutput(want string) {
	r.t.Helper()
	var got []string
	for _, row := range r.Cost("by=user").Rows {
		got = append(got, fmt.Sprint(row.Keys["user"], " ", row.Tokens.Output))
	}
	slices.Sort(got)
	if strings.Join(got, ", ") != want {
		r.t.Errorf("the team has %q, want %q", got, want)
	}
}

// stored is all that the team's log holds of a user, in plain bytes, and how many facts that is.
func (r *rig) stored(user string) (text string, facts int) {
	ctx := r.t.Context()
	var all []byte
	must(0, r.Store.Index().Blocks(ctx, must(r.Store.Index().StreamsOf(ctx, user)), func(b storage.Block) {
		metadata, content, _ := b.Inflate(nil, nil)
		all = slices.Concat(all, metadata, content)
		facts += fact.Count(metadata)
	}))
	return string(all), facts
}

type laptop struct {
	*hmztest.Machine
	t     *testing.T
	token string
	turns int
}

// laptop is logged in as a member.
func (r *rig) laptop(user, share string, projects ...string) *laptop {
	l := &laptop{Machine: hmztest.New(r.t), t: r.t, token: r.token(user, access.Member)}
	l.login(r, share, projects...)
	return l
}

func (l *laptop) login(r *rig, share string, projects ...string) {
	must(0, l.sender().Login(l.t.Context(), config.Login{Team: r.url, TeamToken: l.token, TeamProjects: projects, TeamShare: share}))
	l.Restart()
}

func (l *laptop) sender() *team.Sender {
	return &team.Sender{Store: l.Store.(*sqlite.Store), Reader: l.Reader, Settings: l.Reloader, Version: "1.0", Stays: true}
}

func (l *laptop) sync() *team.Result {
	l.t.Helper()
	results, err := l.sender().Sync(l.t.Context())
	if err != nil {
		l.t.Fatal(err)
	}
	return results[0]
}

func (l *laptop) withdraw(what logsync.Withdrawal) int {
	defer l.Restart()
	return must(l.sender().Withdraw(l.t.Context(), what)).Sessions
}

// say adds to a transcript a turn with some output tokens, all of whose texts have a mark.
func (l *laptop) say(project, session string, output int, mark string) {
	l.turns++
	head := fmt.Sprintf(`{"sessionId":%q,"cwd":"/work/%s","timestamp":%q,`, session, project, hmztest.Stamp(float64(l.turns)))
	lines := strings.NewReplacer("ID", fmt.Sprint(session, l.turns), "MARK", mark, "OUTPUT", fmt.Sprint(output)).Replace(
		head + `"type":"user","uuid":"uID","message":{"role":"user","content":"Ask MARK"}}` + "\n" +
			head + `"type":"assistant","uuid":"aID","message":{"id":"msg_ID","model":"claude-sonnet-4-5","usage":{"output_tokens":OUTPUT},"content":[` +
			`{"type":"thinking","thinking":"Think MARK"},{"type":"text","text":"Say MARK"},` +
			`{"type":"tool_use","id":"tID","name":"Write","input":{"file_path":"/work/MARK.go","content":"Code MARK"}}]}}` + "\n" +
			head + `"type":"user","uuid":"rID","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"tID","content":"Done MARK"}]}}` + "\n" +
			`{"type":"ai-title","sessionId":"` + session + `","aiTitle":"About MARK"}` + "\n")
	l.Append(".claude/projects/-"+project+"/"+session+".jsonl", lines)
	l.Import()
}

// reread has a version of a reader state some requests of the session "a", each with one output token.
func (l *laptop) reread(version uint8, keys ...string) {
	facts := []fact.Fact{{Kind: fact.Session, Source: fact.FromTranscript, Key: "a", Session: "a", Labels: model.Labels{Workspace: "/work/shop"}}}
	for _, key := range keys {
		facts = append(facts, storagetest.Request(version, key, 1))
	}
	source := storage.Source{Machine: "m", File: "/a.jsonl", Reader: "r", Version: version, Generation: model.Time(version), Since: 1}
	storagetest.Harness{T: l.t, Store: l.Store}.ReadFrom(source, facts...)
}
