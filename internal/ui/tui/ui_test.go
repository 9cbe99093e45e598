package tui

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/hmz/hmz/internal/testutil/hmztest"
	"github.com/hmz/hmz/internal/ui/text"
)

// A user sits at the UI. Each command that a key starts has ended before the next key.
type user struct {
	*model
	t    *testing.T
	quit bool
}

func sit(t *testing.T, w *Watch, width, height int) *user {
	u := &user{t: t, model: newModel(w, text.Screen{Host: "testbox"}, func(work func(context.Context) tea.Msg) tea.Cmd {
		return func() tea.Msg { return work(t.Context()) }
	})}
	u.deliver(tea.WindowSizeMsg{Width: width, Height: height})
	return u.refresh()
}

// atTeam watches a Team at its busiest.
func atTeam(t *testing.T, mark string, width, height int) (*user, *hmztest.Machine) {
	m := hmztest.New(t)
	m.Team(mark)
	m.SetClock(hmztest.At(100))
	return sit(t, watchOf(m, "at="+hmztest.Stamp(100)), width, height), m
}

func (u *user) refresh() *user {
	u.deliver(u.read(u.t.Context(), u.Service))
	return u
}

func (u *user) deliver(msg tea.Msg) {
	if _, ok := msg.(tea.QuitMsg); ok {
		u.quit = true
	} else if _, cmd := u.Update(msg); cmd != nil {
		u.deliver(cmd())
	}
	u.View()
}

func keyOf(name string) tea.KeyPressMsg {
	codes := map[string]rune{
		"enter":     tea.KeyEnter,
		"esc":       tea.KeyEscape,
		"tab":       tea.KeyTab,
		"space":     tea.KeySpace,
		"backspace": tea.KeyBackspace,
		"up":        tea.KeyUp,
		"down":      tea.KeyDown,
		"left":      tea.KeyLeft,
		"right":     tea.KeyRight,
		"home":      tea.KeyHome,
		"end":       tea.KeyEnd,
	}

	if modifier, rest, ok := strings.Cut(name, "+"); ok {
		return tea.KeyPressMsg{
			Code: keyOf(rest).Code,
			Mod:  map[string]tea.KeyMod{"ctrl": tea.ModCtrl, "shift": tea.ModShift}[modifier],
		}
	}
	if code, ok := codes[name]; ok {
		return tea.KeyPressMsg{Code: code, Text: map[string]string{"space": " "}[name]}
	}
	return tea.KeyPressMsg{Code: rune(name[0]), Text: name}
}

func (u *user) presses(keys string) *user {
	for name := range strings.FieldsSeq(keys) {
		u.deliver(keyOf(name))
	}
	return u
}

// sees holds the screen to patterns. One that starts with ! must not match.
func (u *user) sees(patterns ...string) *user {
	u.t.Helper()
	screen := u.View().Content
	for _, pattern := range patterns {
		if expression, absent := strings.CutPrefix(pattern, "!"); regexp.MustCompile("(?m)"+expression).MatchString(screen) == absent {
			u.t.Fatalf("want %s of:\n%s", pattern, screen)
		}
	}
	return u
}

func TestRowsStartCollapsedAndOpenByKey(t *testing.T) {
	u, _ := atTeam(t, "", 80, 60)
	u.sees(`^> +● reviewer`).presses("down").sees(`^> ▸ ● builder`, `^\+13 +nightly · shop · Build them`, `working 1m29s`, `!Todos`, `builder +→ +reviewer +1`,
		`^  claude-sonnet-4-5 .*\$0.7860`, `not delivered`, `Stats.*1 failing`)
	u.presses("right").sees(`^> ▾ ● builder`, `Todos 1/3`, `~15s left`, `1/2 active`, `!Cron`)
	u.presses("down left").sees(`^> ▸ +Todos 1/3 \+3`, `!Apply it`)
	u.presses("left").sees(`^> ▾ ● builder`)
	u.presses("e").sees(`Apply it`, `Cron`)
	u.presses("down down e").sees(`^> ▸ ● builder`, `!Cron`)
	u.presses("q")
	if !u.quit {
		t.Error("q does not quit")
	}
}

func TestALongTreeScrollsWithItsCursor(t *testing.T) {
	u, _ := atTeam(t, "", 80, 24)
	u.presses("e").sees(`↓ \d+ more`, `!↑ \d`, `!○ planner`)
	u.presses("end").sees(`○ planner`, `↑ \d+ more`, `!↓ \d`)
	u.presses("home").sees(`^> +● reviewer`)
}

func TestClearedRowsStayAwayUntilTheyWorkAgain(t *testing.T) {
	u, m := atTeam(t, "", 80, 60)
	u.presses("down right").sees(`c clear 3 completed`, `digger`, `Scan cart.go`, `Lint`)
	u.presses("c").refresh().sees(`!c clear`, `!digger`, `!Scan cart.go`, `!Lint`, `Scan tax.go`, `✓ Add the type`)
	again := hmztest.Turn("2", "builder", "build", 0, 0).Subagent("scanner", 99, 110)
	m.Send(hmztest.Attrs{
		"hmz.run.id":    "nightly",
		"hmz.workspace": "/shop",
		"service.name":  "loop",
		"host.name":     "testbox",
	},
		again.With(hmztest.Attrs{"gen_ai.conversation.id": "cart.go"}))
	u.refresh().sees(`● scanner: Scan cart.go`, `!digger`)
}

func TestTheCursorStaysOnItsAgentAsOthersCome(t *testing.T) {
	u, m := atTeam(t, "", 80, 60)
	m.Send(nil, hmztest.Turn("9", "architect", "new", 98, 99))
	u.presses("down down").refresh().sees(`○ architect`, `^> ▸ ○ planner`)
}

func TestALongTodoListIsTruncatedUntilItIsOpened(t *testing.T) {
	u, m := atTeam(t, "", 80, 60)
	m.Log(nil, hmztest.Turn("2", "builder", "build", 0, 0), "hmz.todos", 99,
		hmztest.Attrs{"hmz.todos.items": "[" + strings.Repeat(`{"text":"more"},`, 29) + `{"text":"last"}]`})
	u.refresh().presses("down right").sees(`Todos 0/30`, `^ +\+6 more`, `!○ last`)
	u.presses("down right").sees(`○ last`, `!\+6 more`)
}

func TestPages(t *testing.T) {
	u, _ := atTeam(t, "", 80, 30)
	u.presses("2").sees(`\[2 Cost\]`, `tok/s`, `Handovers`)
	u.presses("tab").sees(`\[3 Comms\]\(2\)`, `(?s)whole cents.*Cover cart.go.*not delivered: no such agent`)
	u.presses("tab").sees(`rejected:empty: 1`)
	u.presses("tab").sees(`house-model has no price`)
	u.presses("tab").sees(`\[1 Agents\]`).presses("shift+tab").sees(`\[5 Alerts\]`)
	u.deliver(tea.WindowSizeMsg{Width: 50, Height: 30})
	u.sees(`\[5 Alerts\]`).presses("?").sees(`clear completed`).presses("esc").sees(`\[1 Agents\]`)
}

func TestALongMessageIsShortenedUntilAsked(t *testing.T) {
	u, m := atTeam(t, "", 80, 30)
	m.Log(nil, hmztest.Turn("2", "builder", "build", 0, 0), "hmz.message", 99,
		hmztest.Attrs{"hmz.message.to": "planner", "hmz.message.text": strings.Repeat("word ", 40) + "\nfinally"})
	u.refresh().presses("3").sees(`w…$`, `!finally`).presses("o").sees(`word\n +finally$`)
	u.presses("1 3").sees(`finally`).presses("o").sees(`!finally`)
	u.presses("1 down enter").sees(`!"command"`).presses("o").sees(`finally`, `> \{"command":"sleep 20"\}`)
}

func TestAFeedIsThatOfTheRowAndFollowsItsEnd(t *testing.T) {
	u, m := atTeam(t, "", 80, 16)
	u.presses("down enter").sees(`Feed of builder`, `sleep 20`, `!Build them`).presses("home").sees(`Build them`,
		`!sleep 20`, `!Plan the`)
	m.Send(nil, hmztest.Turn("2", "builder", "build", 0, 0).Tool("Read", `{"file_path":"new.go"}`, 98, 99))
	u.refresh().sees(`Build them`).presses("end").sees(`new.go`)
	m.Send(nil, hmztest.Turn("2", "builder", "build", 0, 0).Tool("Read", `{"file_path":"newer.go"}`, 99, 99.5))
	u.refresh().sees(`newer.go`)
	u.presses("esc right down down down down down down").sees(`^>.*scout`).presses("enter").sees(`Read cart.go`,
		`sleep 20`, `!new.go`)
}

func TestAFailedQueryIsShownAboveTheLastGoodStatus(t *testing.T) {
	u, _ := atTeam(t, "", 80, 24)
	u.deliver(update{err: errors.New("cannot reach the server")})
	u.sees(`cannot reach the server`, `● builder`).refresh().sees(`!cannot reach`)
}

func TestAnEmptyStoreIsWaitedOn(t *testing.T) {
	sit(t, watchOf(hmztest.New(t)), 80, 24).presses("right left e c space a enter s x K down").sees(`Waiting for an agent`)
}

func TestEveryPageFitsAnyScreenAndHostileTextIsOnlyShown(t *testing.T) {
	u, _ := atTeam(t, hmztest.Hostile, 80, 24)
	u.sees(`�\[2J`)
	for _, size := range [][2]int{{1, 1}, {5, 3}, {20, 8}, {40, 12}, {80, 24}, {200, 70}} {
		u.deliver(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
		for key := range strings.FieldsSeq("1 e end enter home o 2 3 4 5 ? 1 a s esc e") {
			screen := u.presses(key).View().Content
			where := fmt.Sprint("after ", key, " at ", size)
			lines := strings.Split(screen, "\n")
			if len(lines) != size[1] {
				t.Fatalf("%s there are %d lines", where, len(lines))
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > size[0] || strings.ContainsFunc(line, func(r rune) bool {
					return unicode.In(r, unicode.Cc, unicode.Bidi_Control)
				}) {
					t.Fatalf("%s: %q", where, line)
				}
			}
		}
	}
}
