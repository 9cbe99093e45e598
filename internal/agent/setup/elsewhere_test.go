package setup_test

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/agent/setup"
)

const theirs = "https://otel.example"

// ownCollector is each CLI's settings with a collector that gets a header, and no prompts.
var ownCollector = map[*setup.CLI]string{
	claude: `{"env": {"CLAUDE_CODE_ENABLE_TELEMETRY": "1", "OTEL_LOGS_EXPORTER": "otlp", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc",
		"OTEL_EXPORTER_OTLP_ENDPOINT": "` + theirs + `", "OTEL_EXPORTER_OTLP_HEADERS": "x-team=payments"}}`,
	codex:  "[otel.exporter.otlp-grpc]\nendpoint = '" + theirs + "'\nheaders = { x-team = 'payments' }\n",
	gemini: `{"telemetry": {"enabled": true, "otlpEndpoint": "` + theirs + `", "otlpHeaders": {"x-team": "payments"}}}`,
}

// asksForMore finds what would have a CLI say more.
var asksForMore = regexp.MustCompile(`OTEL_LOG_|TRACES_E|BETA|LOG_PROMPTS|log_user_prompt|logPrompts|"traces"`)

func TestAnotherCollectorIsLeftAloneOrRelayedToAndGetsNoMore(t *testing.T) {
	for cli, original := range ownCollector {
		t.Run(cli.Name, func(t *testing.T) {
			u := newUser(t, cli)
			u.write(original)
			change := u.connect()
			left := u.parse(u.read())
			delete(left, "hooks")
			if change.Endpoint != "" || !reflect.DeepEqual(left, u.parse(original)) ||
				cli == claude && u.setting("hooks") == "" {
				t.Errorf("it became\n%s", u.read())
			}

			change = u.make(cli.Connect(u.wiring, setup.Relay))
			saved, err := relay.Load(u.wiring.Home, change.Endpoint)
			if err != nil || saved.Route.String() != theirs || !saved.Route["logs"].GRPC {
				t.Fatalf("the relay is %+v, %v", saved, err)
			}
			if now := u.read(); !strings.Contains(now, change.Endpoint) || strings.Count(now, "payments") == 0 ||
				asksForMore.MatchString(now) {
				t.Errorf("relayed, it is\n%s", now)
			}
			if !u.make(cli.Connect(u.wiring, setup.Relay)).IsEmpty() {
				t.Error("a second set-up changed the file")
			}
			if command, route := u.command(cli.Name); route != theirs || asksForMore.MatchString(u.ownPart(command)) {
				t.Errorf("under hmz run it relays to %q with %s", route, u.ownPart(command))
			}
			u.undo()
			if u.read() != original {
				t.Errorf("undone, it is\n%s", u.read())
			}
		})
	}
}

// command plans one, and names the collectors that it relays to.
func (u *user) command(name string, args ...string) (_ *setup.Command, relayedTo string) {
	command, err := u.wiring.ForCommand(setup.Gateway{Key: "k", Open: func(route relay.Route) (string, error) {
		relayedTo = cmp.Or(route.String(), relayedTo)
		return "http://gateway", nil
	}}, name, args)
	u.must(err)
	return command, relayedTo
}

// ownPart is what a plan gives the user's CLI.
func (u *user) ownPart(c *setup.Command) string {
	variables := maps.Clone(c.Variables)
	maps.DeleteFunc(variables, func(name, _ string) bool {
		return u.cli == codex || strings.HasPrefix(name, "GEMINI") != (u.cli == gemini)
	})
	return fmt.Sprint(variables, c.ClaudeVariables, c.Args)
}

func TestAScriptThatMayCallACLITellsItsCollectorNoMore(t *testing.T) {
	for _, cli := range []*setup.CLI{claude, gemini} {
		u := newUser(t, cli)
		u.write(ownCollector[cli])
		if command, _ := u.command("sh"); asksForMore.MatchString(u.ownPart(command)) {
			t.Errorf("%s gets %s", cli.Name, u.ownPart(command))
		}
	}
}

func TestACollectorInTheEnvironmentOrAnAdministratorsFileCountsToo(t *testing.T) {
	for _, cli := range []*setup.CLI{claude, gemini} {
		u := newUser(t, cli)
		u.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = theirs
		if change := u.connect(); change.Endpoint != "" || change.Others.String() != theirs {
			t.Errorf("%s reports to %q, and to %q", cli.Name, change.Endpoint, change.Others)
		}
	}

	if runtime.GOOS != "linux" {
		return
	}
	for cli, path := range map[*setup.CLI]string{
		claude: "claude-code/managed-settings.json",
		codex:  "codex/managed_config.toml",
		gemini: "gemini-cli/settings.json",
	} {
		u := newUser(t, cli)
		u.path = filepath.Join(u.wiring.Root, "etc", path)
		u.write(ownCollector[cli])
		if _, err := cli.Connect(u.wiring, setup.Relay); err == nil || !strings.Contains(err.Error(), path) ||
			u.connect().Endpoint != "" {
			t.Errorf("%s: relaying gives %v", cli.Name, err)
		}
		if command, _ := u.command(cli.Name); asksForMore.MatchString(u.ownPart(command)) {
			t.Errorf("%s gets %s", cli.Name, u.ownPart(command))
		}
	}
}

func TestPromptsStayOutIfTheUserSaidSo(t *testing.T) {
	for cli, original := range map[*setup.CLI]string{
		claude: `{"env": {"OTEL_LOG_USER_PROMPTS": "0"}}`,
		codex:  "[otel]\nlog_user_prompt = false\n",
		gemini: `{"telemetry": {"logPrompts": false}}`,
	} {
		u := newUser(t, cli)
		u.write(original)
		u.connect()
		command, _ := u.command(cli.Name)
		if both := u.read() + u.ownPart(command); regexp.MustCompile(`(?i)(prompts?|responses|details)"? ?[:=] ?"?(1|true)`).MatchString(both) {
			t.Errorf("%s has %s", cli.Name, both)
		}
	}
}

func TestCodexGetsItsOverridesBesideTheUsersLastAndInTheirKind(t *testing.T) {
	u := newUser(t, codex)
	for typed, want := range map[string]string{
		"exec go":                       "@ exec go",
		"-c a=1 exec -c b=2 go":         "-c a=1 exec -c b=2 @ go",
		"exec resume --config=a=1 last": "exec resume --config=a=1 @ last",
		"exec -ca=1 -- -c x":            "exec -ca=1 @ -- -c x",
	} {
		command, _ := u.command("codex", strings.Fields(typed)...)
		if got := regexp.MustCompile(`-c otel.*\}`).ReplaceAllString(strings.Join(command.Args, " "), "@"); got != want {
			t.Errorf("%s became %s", typed, got)
		}
	}
	command, route := u.command("codex", "-c", "otel.exporter.otlp-grpc.endpoint="+theirs)
	if route != theirs || !slices.Contains(command.Args, `otel.exporter.otlp-grpc.endpoint="http://gateway"`) {
		t.Errorf("it relays to %q with %q", route, command.Args)
	}
}
