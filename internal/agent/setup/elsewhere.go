package setup

import (
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/agent/relay"
	"github.com/hmz/hmz/internal/format"
)

// Elsewhere describes the destinations other than hmz that a CLI's telemetry has.
type Elsewhere struct {
	// Route has its other OTLP collectors.
	Route relay.Route
	// Sink names a place that it reports to by other means, such as a file.
	Sink string
	// Fixed says why hmz cannot stand between the CLI and them, if it cannot.
	Fixed string
	// Dormant is set if they are only named: its telemetry is off.
	Dormant bool
}

// Any reports whether there is such a place.
func (e Elsewhere) Any() bool { return len(e.Route) > 0 || e.Sink != "" }

// IsActive reports whether the CLI sends them anything. They must then get all of that, and no more.
func (e Elsewhere) IsActive() bool { return e.Any() && !e.Dormant }

// relayed is the route that hmz must pass requests on along.
func (e Elsewhere) relayed() relay.Route {
	if e.Dormant {
		return nil
	}
	return e.Route
}

// String names the places.
func (e Elsewhere) String() string { return format.Join(" and ", e.Route.String(), e.Sink) }

// add notes where a signal goes, unless that is hmz. One of hmz's relays stands for what it passes on to.
func (e *Elsewhere) add(w Wiring, signal string, target relay.Target) {
	if saved, err := relay.Load(w.Home, target.URL); err == nil {
		target = saved.Route[signal]
	}
	if target.URL == "" || w.IsHmz(target.URL) {
		return
	}
	if e.Route == nil {
		e.Route = relay.Route{}
	}
	e.Route[signal] = target
}

// signalURL is where a base URL takes a signal.
func signalURL(base, signal string) string {
	address, err := url.Parse(base)
	if err != nil {
		return base
	}
	address.Path = strings.TrimRight(address.Path, "/") + "/v1/" + signal
	return address.String()
}

func isOn(value string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(value)))
}

// isOff reports whether the user has said no, which is more than not saying yes.
func isOff(value string) bool { return strings.TrimSpace(value) != "" && !isOn(value) }

// systemFolder is where an administrator keeps a CLI's settings, given its name on each system.
func (w Wiring) systemFolder(linux, mac, windows string) string {
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(w.Root, mac)
	case "windows":
		return filepath.Join(w.Root, windows)
	}
	return filepath.Join(w.Root, linux)
}

// LeftAlone says why hmz does not get a CLI's telemetry, what it lacks for that, and how it could.
func (c *CLI) LeftAlone(others Elsewhere) string {
	verb := "reports to"
	if others.Dormant {
		verb = "is pointed at"
	}
	remedy := "hmz setup " + c.Name + " --relay routes the telemetry through hmz."
	if others.Fixed != "" {
		remedy = "hmz cannot relay it for good: " + others.Fixed + "."
	}
	return fmt.Sprintf("%s %s %s, so its telemetry is left alone. "+
		"hmz reads its transcripts, but will not see %s. %s",
		c.Title, verb, others, c.Unseen, remedy)
}
