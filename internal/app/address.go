package app

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/outfile"
)

func addressFile(s *config.Settings) string { return filepath.Join(s.Home, "server.url") }

// Announce records where a server listens, and returns the function that takes
// the record back.
func Announce(s *config.Settings, address string) (withdraw func(), err error) {
	if err = os.MkdirAll(s.Home, 0o700); err == nil {
		err = outfile.Replace(addressFile(s), []byte(address+"\n"))
	}
	return func() {
		if Announced(s) == address {
			_ = os.Remove(addressFile(s)) // A record that stays is one of a server that has gone.
		}
	}, err
}

// Announced is the URL that the latest server recorded, or empty. It may be gone.
func Announced(s *config.Settings) string {
	address, _ := os.ReadFile(addressFile(s)) // No record means no server.
	return strings.TrimSpace(string(address))
}

// Running is the URL of this data folder's server if that answers, or empty.
func Running(ctx context.Context, s *config.Settings) string {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	address := Announced(s)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"/healthz", nil)
	if address == "" || err != nil {
		return ""
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return address
}
