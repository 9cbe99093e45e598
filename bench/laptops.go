//go:build linux

package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hmz/hmz/bench/internal/fake"
	"github.com/hmz/hmz/bench/internal/transcripts"
	"github.com/hmz/hmz/internal/api"
	"github.com/hmz/hmz/internal/api/client"
	"github.com/hmz/hmz/internal/api/report"
	"github.com/hmz/hmz/internal/team"
)

const (
	laptopCount = 200
	// A laptop's day is from half of dayBytes of transcripts to one and a half times that.
	dayBytes = 5e6
	// Every textEvery-th laptop shares its text.
	textEvery = 10
	// sendingAtOnce bounds the laptops' processes, which share the machine with the server.
	sendingAtOnce = 50
	maxAttempts   = 100
)

// A laptop is a home with a day's work that the team's server lacks.
type laptop struct {
	user, home string
	truth      fake.Truth
}

// An outage is a team's server that comes back, and is killed while its laptops catch up.
type outage struct {
	*bench
	home, dsn, address string
	server, engine     *server // The second is ClickHouse, or nil.
	killed             usage   // What the server had used when it was killed.
}

func (b *bench) laptopsOnClickHouse() error {
	engine, err := b.startClickHouse(filepath.Join(b.scratch, "engine"))
	if err != nil {
		return err
	}
	defer engine.stop()
	return b.laptops(engine)
}

func (b *bench) laptops(engine *server) (err error) {
	folder := filepath.Join(b.scratch, "laptops")
	o := &outage{bench: b, home: filepath.Join(folder, "server"), engine: engine}
	if engine != nil {
		o.dsn = "http://" + engine.http + "/hmz"
	}
	o.address, err = freeAddress()
	if err := cmp.Or(err, o.startServer()); err != nil {
		return err
	}
	defer func() { o.server.stop() }()

	laptops := make([]laptop, laptopCount)
	var all fake.Truth
	for i := range laptops {
		laptops[i], err = o.enrol(folder, i)
		if err != nil {
			return err
		}
		all.Add(laptops[i].truth)
	}
	o.server.stop()
	if err := o.startServer(); err != nil {
		return err
	}

	printHeader("200 laptops", "Seconds", "Server's CPU-seconds", "Its peak MB so far", "ClickHouse's CPU-seconds")
	var sent, failures int64
	err = o.step("Catching up on a day", func() (err error) {
		sent, failures, err = o.catchUp(laptops)
		return err
	})
	if err == nil {
		err = o.step("The first cost and status of it all", func() error { return o.check(laptops) })
	}
	if err == nil {
		err = o.goOn(laptops)
	}
	if err != nil {
		return err
	}

	fmt.Printf("\nThey sent %d requests in %.0f MB, and %d attempts failed.\n", all.Requests, float64(sent)/1e6, failures)
	if size, err := sizeOf(dataFolder(o.home)); err == nil && engine == nil {
		fmt.Printf("The server's data folder has %.0f MB.\n", float64(size)/1e6)
	}
	return os.RemoveAll(folder)
}

// step prints what some work takes of the server and of ClickHouse.
func (o *outage) step(name string, do func() error) error {
	engineCPU := func() time.Duration {
		if o.engine == nil {
			return 0
		}
		return o.engine.used().cpu
	}
	serverCPU := func() time.Duration { return o.killed.cpu + o.server.used().cpu }
	began, server, engine := time.Now(), serverCPU(), engineCPU()
	if err := do(); err != nil {
		return err
	}
	fmt.Printf("| %s | %.1f | %.2f | %d | %.1f |\n", name, time.Since(began).Seconds(), (serverCPU() - server).Seconds(),
		max(o.killed.peak, o.server.used().peak), (engineCPU() - engine).Seconds())
	return nil
}

// goOn has each laptop in turn send the first turn of a session, and then one more.
func (o *outage) goOn(laptops []laptop) error {
	var sessions []*transcripts.Session
	for i, l := range laptops {
		sessions = append(sessions, transcripts.NewSession(l.home, "later", uint64(1000+i), time.Now().Add(-time.Hour)))
	}
	sendTurns := func() error {
		for i, l := range laptops {
			if err := sessions[i].AppendTurn(1); err != nil {
				return err
			}
			if _, err := measure(o.command(l.home, o.hmz, "sync", "--json"), new(struct{})); err != nil {
				return err
			}
		}
		return nil
	}
	if err := cmp.Or(sendTurns(), o.step("One more turn from each, one after another", sendTurns)); err != nil {
		return err
	}
	for i := range laptops {
		laptops[i].truth.Add(sessions[i].Truth())
	}
	return o.check(laptops)
}

// onServer is a command for the server's store.
func (o *outage) onServer(args ...string) *exec.Cmd {
	cmd := o.command(o.home, o.hmz, args...)
	cmd.Env = append(cmd.Env, "HMZ_STORE="+o.dsn)
	return cmd
}

func (o *outage) startServer() error {
	s, err := o.start(o.home, func(s *server) *exec.Cmd {
		s.http = o.address
		return o.onServer("serve", "--http", s.http, "--grpc", "")
	}, "/readyz", http.StatusOK)
	if err == nil {
		o.server = s
	}
	return err
}

// enrol gives a laptop its work, which it stores, and logs it in.
func (o *outage) enrol(folder string, n int) (laptop, error) {
	l := laptop{user: fmt.Sprint("user", n), home: filepath.Join(folder, fmt.Sprint(n))}
	written, err := transcripts.Write(l.home, dayBytes/2+n*dayBytes/laptopCount, math.MaxInt, false)
	if err != nil {
		return l, err
	}
	l.truth = written.Truth
	create := o.onServer("token", "create", l.user)
	token, err := create.Output()
	if err != nil {
		return l, fmt.Errorf("%w: %s", err, create.Stderr)
	}

	share := "numbers"
	if n%textEvery == 0 {
		share = "text"
	}
	login := o.command(l.home, o.hmz, "login", "http://"+o.address, "--projects", "*", "--share", share)
	login.Stdin = bytes.NewReader(token)
	if err := login.Run(); err != nil {
		return l, fmt.Errorf("%w: %s", err, login.Stderr)
	}
	return l, nil
}

// catchUp has each laptop try until it has sent all, and kills the server once half of them have.
func (o *outage) catchUp(laptops []laptop) (sentBytes, failures int64, err error) {
	var sent, failed, finished atomic.Int64
	var senders errgroup.Group
	senders.SetLimit(sendingAtOnce)
	for _, l := range laptops {
		senders.Go(func() error {
			for range maxAttempts {
				output, err := o.command(l.home, o.hmz, "sync", "--json").Output()
				var printed struct{ Servers []team.Result }
				if json.Unmarshal(output, &printed) == nil && len(printed.Servers) == 1 {
					sent.Add(printed.Servers[0].Bytes)
				}
				if err == nil {
					return o.killIf(finished.Add(1) == laptopCount/2)
				}
				failed.Add(1)
				time.Sleep(time.Second)
			}
			return fmt.Errorf("%s could not send", l.user)
		})
	}
	err = senders.Wait()
	return sent.Load(), failed.Load(), err
}

func (o *outage) killIf(isTime bool) error {
	if !isTime {
		return nil
	}
	o.killed = o.server.used()
	if err := o.server.Process.Kill(); err != nil {
		return err
	}
	_ = o.server.Wait() // It was killed.
	return o.startServer()
}

// check holds each user's spending, and the turns and calls of all, against the truth.
func (o *outage) check(laptops []laptop) error {
	token, err := o.onServer("token", "create", "lead").Output()
	if err != nil {
		return err
	}
	lead, err := client.New(o.address, strings.TrimSpace(string(token)))
	if err != nil {
		return err
	}
	cost, costErr := lead.Cost(o.ctx, api.CostRequest{By: []string{"user"}})
	status, statusErr := lead.Status(o.ctx, api.Selection{Everywhere: true})
	if err := cmp.Or(costErr, statusErr); err != nil {
		return err
	}

	spent := map[string]fake.Truth{}
	for _, row := range cost.Rows {
		spent[row.Keys["user"]] = truthOf(report.Totals{Spending: row.Spending})
	}
	var all fake.Truth
	var faults []error
	for _, l := range laptops {
		all.Add(l.truth)
		l.truth.Turns = 0
		l.truth.ToolCalls = 0
		faults = append(faults, check(spent[l.user], l.truth))
	}
	if cost.Totals.IsFloor {
		faults = append(faults, fmt.Errorf("the total is a lower bound: %q", cost.Warnings))
	}
	return errors.Join(append(faults, check(truthOf(status.Totals), all))...)
}
