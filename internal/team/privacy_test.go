package team_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/ptrace/ptraceotlp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/hmz/hmz/internal/access"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/config/datadir"
	"github.com/hmz/hmz/internal/model"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

// work gives a laptop transcripts and telemetry whose texts have a mark.
func (l *laptop) work(mark string) {
	l.say("shop", "a", 7, mark)
	run := hmztest.Attrs{"hmz.run.id": "r", "hmz.workspace": "/work/shop", "process.command_line": mark}
	turn := hmztest.Turn("1", "actor", "live", 0, 90).With(hmztest.Attrs{"gen_ai.input.messages": "Ask " + mark})
	command := `{"command":"make ` + mark + `"}`
	l.Send(run,
		turn.Opened(),
		turn.Chat("claude-sonnet-4-5", 1, 2, 10, 10).With(hmztest.Attrs{"gen_ai.output.messages": "Say " + mark}),
		turn.Tool("Bash", command, 30, 30).Opened(),
		turn.Tool("Write", `{"file_path":"/work/`+mark+`"}`, 3, 4),
		turn.Child("ask", 80, 80, hmztest.Attrs{"hmz.waiting": "May I " + mark}).Opened(),
		turn.Child("step", 5, 6, hmztest.Attrs{"note": mark}),
		turn.Subagent("scout", 20, 95).With(hmztest.Attrs{"gen_ai.input.messages": "Find " + mark}),
	)
	for i := range 6 { // A loop.
		l.Send(run, turn.Tool("Bash", command, float64(7+i), float64(7+i)+0.5).With(hmztest.Attrs{"gen_ai.tool.call.result": mark}).Failing())
	}
	l.Log(run, turn, "hmz.todos", 21, hmztest.Attrs{"hmz.todos.items": `[{"text":"` + mark + `","status":"running"}]`})
	l.Log(run, turn, "hmz.message", 22, hmztest.Attrs{"hmz.message.to": "other", "hmz.message.text": mark, "hmz.message.error": mark})
	l.Log(run, turn, "hmz.task", 23, hmztest.Attrs{"hmz.task.id": "1", "hmz.task.type": "shell", "hmz.task.title": mark, "hmz.task.status": "running"})
	must(0, l.Collector.Record(l.t.Context(), []model.Action{{Session: "live", At: hmztest.At(24), Name: "send", Result: "failed", Text: mark, Failure: mark}}))
}

func TestOnlyTheNumbersOfTheNamedProjectsAreOnTheWire(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	l := r.laptop("first", "numbers", "sho*")
	l.work("walrus")
	l.say("diary", "secretsession", 100, "words")
	l.say("shop", "wanders", 1000, "words")
	wandering := hmztest.Turn("2", "actor", "wanders", 50, 51)
	l.Send(hmztest.Attrs{"hmz.workspace": "/work/diary"}, wandering)
	if result := l.sync(); result.Sessions != 2 || result.Left.Mixed != 1 || l.sync().Left.Mixed != 1 {
		t.Errorf("the result is %+v", result)
	}
	r.expectOutput("first 17")
	for _, word := range []string{"walrus", "diary", "secretsession", ".jsonl", l.UserHome} {
		if strings.Contains(r.wire.String(), word) {
			t.Errorf("%q is on the wire", word)
		}
	}

	l.login(r, "text", "shop")
	l.sync()
	if wire := r.wire.String(); !strings.Contains(wire, "Code walrus") || !strings.Contains(wire, "May I walrus") || strings.Contains(wire, "diary") {
		t.Error("with text, the wire has the wrong words")
	}
}

func TestWorkGoesOnceItsProjectIsKnownOrChosen(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	l := r.laptop("first", "numbers", "/work/shop")
	early := hmztest.Turn("1", "actor", "a", -9, -5)
	l.Send(nil, early, early.Chat("claude-haiku-4-5", -8, -7, 0, 1))
	l.say("shopping", "b", 100, "words")
	l.sync()
	r.expectOutput("")
	l.say("shop", "a", 10, "words")
	l.sync()
	r.expectOutput("first 11")
	l.login(r, "numbers", "work/*")
	l.sync()
	r.expectOutput("first 111")
}

func TestTheSettingServerGetsOnlyTheTextThatWasMeantForIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	l := &laptop{Machine: hmztest.New(t), t: t}
	report := func(words string) {
		turn := hmztest.Turn(words, "actor", "s", 0, 9).With(hmztest.Attrs{"gen_ai.input.messages": words})
		l.Send(nil, turn, turn.Chat("claude-sonnet-4-5", 1, 2, 0, 1))
	}
	report("earlier")
	l.say("shop", "a", 10, "transcribed")
	l.Env["HMZ_SERVER"] = r.url
	l.Env["HMZ_TOKEN"] = "sesame"
	l.Restart()
	report("intended DB_PASSWORD=hunter2")
	l.sync()
	r.expectOutput(" 12")
	for word, goes := range map[string]bool{"earlier": false, "transcribed": false, "intended": true, "hunter2": false} {
		if strings.Contains(r.wire.String(), word) != goes {
			t.Errorf("%q goes: %v", word, !goes)
		}
	}
}

func TestNothingIsSentWhileTheSettingsAreFaulty(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	l := r.laptop("first", "text", "*")
	l.Append("data/config.toml", "team_except = [diary]\n")
	if _, err := l.sender().Sync(t.Context()); err == nil || r.requests > 0 {
		t.Errorf("it made %d requests, and said %v", r.requests, err)
	}
}

// Every route is asked every question, so one that is added is held to the rules too.
func TestOnEveryRouteAMemberReadsOnlyTheirOwnTextAndAReporterNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	owner := r.laptop("first", "text", "*")
	owner.work("walrus")
	owner.sync()
	r.Send(nil, hmztest.Turn("9", "actor", "nobodys", 0, 9).With(hmztest.Attrs{"gen_ai.input.messages": "penguin"}))
	r.SetClock(hmztest.At(100))
	other, reporter, admin := r.token("second", access.Member), r.token("ci", access.Reporter), r.token("lead", access.Admin)

	drawn := must(r.Service.Timeline(t.Context(), api.Selection{Runs: []string{"r"}}))
	questions := []string{
		"", "everywhere=true", "active=true", "run=r", "session=a", "session=live", "session=nobodys", "user=first&everywhere=true",
		"run=r&at=" + hmztest.Stamp(85), "run=r&start=" + hmztest.Stamp(2) + "&end=" + hmztest.Stamp(85), "run=r&window=1h",
		"everywhere=true&format=json", "everywhere=true&bodies=true&requests=true", "text=.&regex=true", "text=walr", "text=pengu",
		"before=session:a&after=session:live", "file=walrus.go",
	}
	for _, group := range drawn.Groups {
		for _, track := range group.Tracks {
			for _, line := range track.Lines {
				if len(line.Key) > 0 {
					questions = append(questions, "run=r&"+url.Values{"in": {drawn.Texts[line.Session[0]]}, "key": {line.Key[0]}}.Encode())
				}
			}
		}
	}

	var showsText []string
	for _, pattern := range r.server.Mux.Patterns {
		method, path, _ := strings.Cut(strings.NewReplacer("{$}", "", "{name}", "main.js").Replace(pattern), " ")
		if strings.HasPrefix(path, "/v1/") || strings.HasSuffix(path, "z") { // Anybody reports, and checks the health.
			continue
		}
		if code, _ := r.ask(reporter, method, path, "{}"); code != http.StatusForbidden {
			t.Errorf("a reporter gets %d at %s", code, pattern)
		}
		if code, _ := r.ask("hmz_unknown", method, path, "{}"); code != http.StatusUnauthorized {
			t.Errorf("a stranger gets %d at %s", code, pattern)
		}
		for _, question := range questions {
			answers := map[string]string{}
			codes := map[string]int{}
			for _, token := range []string{owner.token, other, admin} {
				codes[token], answers[token] = r.ask(token, method, path+"?"+question, "{}")
			}
			if strings.Contains(answers[other], "walrus") || strings.Contains(answers[other]+answers[owner.token], "penguin") {
				t.Errorf("%s?%s gives a member %s", pattern, question, answers[other])
			}
			if codes[other] != codes[admin] || strings.Contains(answers[admin], "walrus") != strings.Contains(answers[owner.token], "walrus") {
				t.Errorf("%s?%s gives %v, and its owner %.300s", pattern, question, codes, answers[owner.token])
			}
			if strings.Contains(answers[admin], "walrus") {
				showsText = append(showsText, path)
			}
		}
	}
	for _, route := range []string{"status", "runs", "sessions", "search", "show", "explain", "feed", "trace", "alerts"} {
		if !slices.Contains(showsText, "/api/v1/"+route) {
			t.Errorf("no question draws text from %s, so this test says nothing of it", route)
		}
	}
	_, own := r.ask(admin, "GET", "/api/v1/cost?by=user,project", "")
	if _, others := r.ask(other, "GET", "/api/v1/cost?by=user,project", ""); own != others {
		t.Errorf("an admin's cost is %s, and a member's %s", own, others)
	}
}

func TestAPlainSenderIsStampedByItsTokenOverHTTPAndGRPC(t *testing.T) {
	t.Parallel()
	r := newRig(t, embedded)
	turn := hmztest.Turn("1", "actor", "s", 0, 9)
	traces := hmztest.Traces(hmztest.Attrs{"hmz.user": "lead", "user": "lead"}, turn, turn.Chat("claude-sonnet-4-5", 1, 2, 0, 7))
	r.ask(r.token("first", access.Member), "POST", "/v1/traces", traces)
	r.ask("sesame", "POST", "/v1/traces", traces)

	connection := must(grpc.NewClient(r.server.GRPCAddress(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer connection.Close()
	request := ptraceotlp.NewExportRequest()
	must(0, request.UnmarshalJSON([]byte(traces)))
	for token, want := range map[string]codes.Code{r.token("ci", access.Reporter): codes.OK, "hmz_unknown": codes.Unauthenticated} {
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+token)
		if _, err := ptraceotlp.NewGRPCClient(connection).Export(ctx, request); status.Code(err) != want {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	r.expectOutput(" 7, ci 7, first 7")
}

func TestOnceAServerHasPeopleItsOwnAccountNeedsATokenToRead(t *testing.T) {
	t.Parallel()
	m := hmztest.New(t)
	s, _ := m.Serve()
	r := &rig{Machine: m, t: t, server: s}
	before, _ := r.ask(must(datadir.Key(m.Settings.Home)), "GET", "/api/v1/runs", "")
	member := r.token("first", access.Member)
	after, _ := r.ask("", "GET", "/api/v1/runs", "")
	if _, body := r.ask(member, "GET", "/api/v1/team", ""); before != http.StatusOK || after != http.StatusUnauthorized || gjson.Get(body, "you.role").Str != "member" {
		t.Errorf("got %d, then %d, and %s", before, after, body)
	}
}
