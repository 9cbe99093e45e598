// Package datadir finds hmz's data folder, and the server that runs on it. It is
// small enough for the SDK to import.
package datadir

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// Folder is HMZ_HOME, else hmz in the user's data folder. It is empty if the
// user has no home.
func Folder(getenv func(string) string) string {
	if folder := getenv("HMZ_HOME"); folder != "" {
		return folder
	}
	if data := getenv("XDG_DATA_HOME"); filepath.IsAbs(data) {
		return filepath.Join(data, "hmz")
	}
	if user := cmp.Or(getenv("HOME"), getenv("USERPROFILE")); user != "" {
		return filepath.Join(user, ".local", "share", "hmz")
	}
	return ""
}

// ServerFile is where hmz serve records its URL while it runs.
func ServerFile(folder string) string { return filepath.Join(folder, "server") }

// Server returns the recorded URL, or empty. A server that was killed leaves its URL behind;
// Running checks that it is there.
func Server(folder string) string {
	if folder == "" {
		return ""
	}
	text, _ := os.ReadFile(ServerFile(folder)) // No file, no server.
	return strings.TrimSpace(string(text))
}

// hmz run sets these variables for its command: the URL that takes telemetry meant only for hmz,
// and the key to send with it.
const (
	GatewayVariable    = "HMZ_GATEWAY"
	GatewayKeyVariable = "HMZ_GATEWAY_KEY"
)
