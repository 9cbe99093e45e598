package doctor

import (
	"cmp"
	"context"
	"os/exec"
	"strings"

	"github.com/hmz/hmz/internal/agent/gateway"
	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/agent/setup"
)

// checkCLI checks a CLI's settings, and reports whether they point at hmz.
func (r *Report) checkCLI(ctx context.Context, cli *setup.CLI, w setup.Wiring, running, used bool) bool {
	path, found, err := cli.Inspect(w.Environment)
	others, othersErr := cli.Elsewhere(w)
	err = cmp.Or(err, othersErr)
	if err != nil {
		r.add(cli.Name, problem, "cannot read %s: %v", path, err)
		return false
	}

	c := cliCheck{Report: r, cli: cli, w: w, path: path, found: found, setupCommand: "hmz setup " + cli.Name}
	installed := isProgram(cli.Name)
	isRelayed := relay.IDIn(found.Endpoint) != ""
	isDirect := isSameServer(found.Endpoint, w.Endpoint)
	switch {
	case (isRelayed || isDirect) && others.Fixed != "":
		c.problem("%s is set up for hmz, but its telemetry goes to %s: %s", path, others, others.Fixed)
	case isRelayed:
		c.checkRelay(ctx, running)
	case isDirect:
		c.checkDirect(ctx, running)
	case found.Endpoint != "" && cli.WroteEndpoint(w, found.Endpoint):
		c.problem("%s sends telemetry to %s, not to %s: if that is the hmz you mean, set HMZ_SERVER; else %s",
			path, found.Endpoint, w.Endpoint, c.setupCommand)
	case others.Any() && (others.IsActive() || installed || used):
		r.add(cli.Name, note, "%s", cli.LeftAlone(others))
	case !cli.TakesTelemetry() && found.Hook != "":
	case !installed && !used:
		r.add(cli.Name, note, "not in PATH, and not set up")
	case !cli.TakesTelemetry():
		r.add(cli.Name, note, "not set up, so hmz send and hmz stop do not reach it: %s", c.setupCommand)
	default:
		r.add(cli.Name, note, "not set up, so it reports only under hmz run: %s", c.setupCommand)
	}
	c.checkHooks(isRelayed || isDirect)
	return isRelayed || isDirect
}

func isProgram(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

func isSameServer(a, b string) bool {
	plain := func(address string) string {
		return strings.Replace(strings.TrimRight(address, "/"), "//localhost:", "//127.0.0.1:", 1)
	}
	return plain(a) == plain(b)
}

type cliCheck struct {
	*Report
	cli          *setup.CLI
	w            setup.Wiring
	path         string
	found        setup.Found
	setupCommand string // The command that repairs the set-up.
}

func (c cliCheck) problem(format string, values ...any) {
	c.add(c.cli.Name, problem, format, values...)
}

func (c cliCheck) checkDirect(ctx context.Context, running bool) {
	displaced := c.cli.Displaced(c.w)
	switch {
	case displaced.Any():
		c.problem("%s no longer sends telemetry to %s, as it did before its set-up: "+
			"%s gives it back, and with --relay both get it", c.path, displaced, c.setupCommand)
	case c.w.Bearer != "" && c.found.Token != c.w.Bearer:
		c.problem("%s does not have the token that hmz has now: %s", c.path, c.setupCommand)
	case !running:
		c.reportDown(ctx)
	default:
		c.add(c.cli.Name, ok, "%s sends telemetry to %s", c.path, c.found.Endpoint)
	}
}

// reportDown says what it means that no server runs, and reports whether that is a problem.
func (c cliCheck) reportDown(ctx context.Context) bool {
	switch {
	case gateway.IsTaken(ctx, c.w.Endpoint):
		c.problem("%s sends telemetry to %s, where a program listens that is not this data folder's hmz serve",
			c.path, c.w.Endpoint)
	case c.w.Autostart && c.found.Hook != "" && len(c.found.Faults) == 0:
		c.add(c.cli.Name, ok, "%s sends telemetry to %s, where its next session starts a server", c.path, c.w.Endpoint)
		return false
	default:
		c.problem("%s sends telemetry to %s, where nothing listens: hmz serve", c.path, c.w.Endpoint)
	}
	return true
}

func (c cliCheck) checkRelay(ctx context.Context, running bool) {
	saved, err := relay.Load(c.w.Home, c.found.Endpoint)
	if err != nil || len(saved.Route) > 0 {
		c.setupCommand += " --relay"
	}
	local, _, _ := strings.Cut(c.found.Endpoint, "/relay/")
	switch {
	case err != nil:
		c.problem("%s sends telemetry to a relay that this data folder does not have: %s", c.path, c.setupCommand)
	case !isSameServer(local, c.w.Endpoint):
		c.problem("%s sends telemetry to %s, not to %s: %s", c.path, local, c.w.Endpoint, c.setupCommand)
	case !running:
		if c.reportDown(ctx) && len(saved.Route) > 0 {
			c.problem("%s gets nothing meanwhile", saved.Route)
		}
	default:
		c.add(c.cli.Name, ok, "%s sends telemetry to %s, which relays it to %s", c.path, local, saved.Route)
	}
}

func (c cliCheck) checkHooks(connected bool) {
	switch {
	case c.found.Hook == "" && connected:
		c.problem("it has no hooks, so waiting does not show and hmz send does not reach it: %s", c.setupCommand)
	case c.found.Hook != "" && !isProgram(c.found.Hook):
		c.problem("its hooks call %s, which is not there: %s", c.found.Hook, c.setupCommand)
	case c.found.Hook != "" && len(c.found.Faults) == 0:
		c.add(c.cli.Name, ok, "its hooks call %s", c.found.Hook)
	}
	for _, fault := range c.found.Faults {
		c.problem("%s", fault)
	}
}
