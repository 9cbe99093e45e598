package statusline

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/testutil/hmztest"
)

func free() time.Duration { return time.Millisecond }

// costly is a CPU that has trebled each time that it is looked at.
func costly() func() time.Duration {
	used := time.Nanosecond
	return func() time.Duration {
		used *= 3
		return used
	}
}

// reads is Read, and whether that started a refresh. The refresh does nothing.
func reads(t *testing.T, c Cache) (output int64, started bool) {
	t.Helper()
	refresh := exec.Command(os.Args[0], "-test.run=^$")
	f := c.Read(t.Context(), refresh)
	started = refresh.Process != nil
	if started {
		expect(t, "the refresh's end", refresh.Wait(), nil)
	}
	expect(t, "failure", f.Failure, "")
	return f.Spent.Tokens.Output, started
}

func cacheOf(t *testing.T) (Cache, func(second float64)) {
	m := hmztest.New(t)
	turn := hmztest.Turn("1", "actor", "a", 0, 100)
	answer := func(second float64) { m.Send(nil, turn, turn.Chat("claude-haiku-4-5", second, second+1, 10, 1)) }
	answer(1)
	connect := func(context.Context) (api.Service, func() error, error) {
		return m.ImportingService(), func() error { return nil }, nil
	}
	return Cache{
		Settings:  m.Settings,
		Connect:   connect,
		Selection: m.Selection(),
		CPU:       free,
		Timeout:   time.Minute,
	}, answer
}

func TestCheapFiguresAreAlwaysFresh(t *testing.T) {
	c, answer := cacheOf(t)
	for want := range int64(2) {
		if output, started := reads(t, c); output != want+1 || started {
			t.Errorf("call %d has %d tokens, and started is %t", want, output, started)
		}
		answer(5)
	}
}

func TestExpensiveFiguresAreLeftToOneRefreshAtATime(t *testing.T) {
	c, answer := cacheOf(t)
	check := func(when string, wantOutput int64, wantStarted bool) {
		t.Helper()
		if output, started := reads(t, c); output != wantOutput || started != wantStarted {
			t.Fatalf("%s there are %d tokens, and started is %t", when, output, started)
		}
	}
	c.CPU = costly()
	taken := c.query(t.Context())
	taken.Due = time.Now().Add(time.Hour)
	c.save(taken)
	answer(5)
	check("before they are due", 1, false)
	taken.Due = time.Now()
	c.save(taken)
	check("once they are due", 1, true)
	check("during the refresh", 1, false)
	long := time.Now().Add(-2 * claimTTL)
	expect(t, "ageing the claim", os.Chtimes(c.path("claim"), long, long), nil)
	check("after the refresh was killed", 1, true)
	c.CPU = free
	c.Refresh(t.Context())
	answer(9)
	check("once they are cheap again", 3, false)
}

func TestAQueryThatPassesItsCPULimitMovesToTheBackground(t *testing.T) {
	c, _ := cacheOf(t)
	c.Connect = func(ctx context.Context) (api.Service, func() error, error) {
		<-ctx.Done()
		return nil, nil, ctx.Err()
	}
	used := make(chan time.Duration, 1)
	used <- time.Millisecond
	close(used)
	c.CPU = func() time.Duration {
		if first, ok := <-used; ok {
			return first
		}
		return time.Second
	}
	if _, ok := c.queryInForeground(t.Context()); ok {
		t.Error("it was waited for")
	}
}

func TestADamagedCacheIsOnlyACacheAndOldEntriesGo(t *testing.T) {
	c, _ := cacheOf(t)
	reads(t, c)
	old := c.path("json")
	long := time.Now().Add(-2 * entryTTL)
	expect(t, "damaging it", os.WriteFile(old, []byte(`{"Dear":true,"Spe`), 0o600), nil)
	output, _ := reads(t, c)
	expect(t, "tokens", output, 1)
	expect(t, "ageing it", os.Chtimes(old, long, long), nil)
	c.Selection = api.Selection{Sessions: []string{"a"}}
	reads(t, c)
	_, err := os.Stat(old)
	expect(t, "it has gone", os.IsNotExist(err), true)
}

func TestAFailureIsKeptForTheLine(t *testing.T) {
	c, _ := cacheOf(t)
	c.Selection.Start = "nonsense"
	l := Line{Settings: c.Settings, Now: time.Now(), Recorded: func() Figures { return c.Refresh(t.Context()) }}
	if got := l.Join([]string{"cost"}).String(); !strings.HasPrefix(got, "hmz: ") || !strings.Contains(got, "nonsense") {
		t.Error(got)
	}
}
