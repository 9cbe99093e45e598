package service

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hmz/hmz/internal/agent/autostart"
	"github.com/hmz/hmz/internal/config"
)

const unitName = "hmz.service"

func systemd(s *config.Settings, program string, variables map[string]string) *Service {
	quoted := func(text string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
	}
	var environment strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		environment.WriteString("Environment=" + quoted(name+"="+variables[name]) + "\n")
	}

	folder := cmp.Or(s.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.UserHome(), ".config"))
	systemctl := func(arguments ...string) []string { return append([]string{"systemctl", "--user"}, arguments...) }
	return &Service{
		Manager: "systemd",
		Path:    filepath.Join(folder, "systemd", "user", unitName),
		Text: fmt.Sprintf(`[Unit]
Description=hmz, which records coding agents

[Service]
ExecStart=%s serve
%sRestart=on-failure
RestartSec=5

[Install]
WantedBy=default.target
`, quoted(program), &environment),
		Advice: "It runs while you are logged in, or always after loginctl enable-linger. Its log: journalctl --user -u hmz",
		start:  [][]string{systemctl("daemon-reload"), systemctl("enable", unitName), systemctl("restart", unitName)},
		stop:   [][]string{systemctl("disable", "--now", unitName)},
		after:  [][]string{systemctl("daemon-reload")},
		check:  systemctl("is-active", "--quiet", unitName),
	}
}

const agentLabel = "dev.hmz.serve"

func launchd(s *config.Settings, program string, variables map[string]string) *Service {
	var environment strings.Builder
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		fmt.Fprintf(&environment, "\t\t<key>%s</key><string>%s</string>\n", name, html.EscapeString(variables[name]))
	}

	path := filepath.Join(s.UserHome(), "Library", "LaunchAgents", agentLabel+".plist")
	domain := fmt.Sprint("gui/", os.Getuid())
	bootout := []string{"launchctl", "bootout", domain + "/" + agentLabel}
	return &Service{
		Manager: "launchd",
		Path:    path,
		Text: fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key><array><string>%s</string><string>serve</string></array>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`, agentLabel, html.EscapeString(program), &environment, html.EscapeString(autostart.LogFile(s.Home))),
		Advice: "Its log: " + autostart.LogFile(s.Home),
		before: [][]string{bootout},
		start:  [][]string{{"launchctl", "bootstrap", domain, path}},
		stop:   [][]string{bootout},
		check:  []string{"launchctl", "print", domain + "/" + agentLabel},
	}
}

const runKey = `HKCU\Software\Microsoft\Windows\CurrentVersion\Run`

// atLogon is for Windows, whose services need an administrator. Its file has the variables, for hmz service start.
func atLogon(s *config.Settings, program string, variables map[string]string) *Service {
	path := filepath.Join(s.Home, "service.json")
	text, _ := json.MarshalIndent(variables, "", "  ") // Strings always encode.
	return &Service{
		Manager: "Windows",
		Path:    path,
		Text:    string(text) + "\n",
		Advice:  "It starts when you log on. Its log: " + autostart.LogFile(s.Home),
		start: [][]string{
			{"reg", "add", runKey, "/v", "hmz", "/t", "REG_SZ", "/f", "/d", `"` + program + `" service start "` + path + `"`},
			{program, "service", "start", path},
		},
		stop:  [][]string{{"reg", "delete", runKey, "/v", "hmz", "/f"}},
		check: []string{"reg", "query", runKey, "/v", "hmz"},
	}
}

// SetVariables gives this process the variables in a file that atLogon has described.
func SetVariables(path string) error {
	var variables map[string]string
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &variables)
	}
	for name, value := range variables {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}
