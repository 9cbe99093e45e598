package app

import (
	"context"
	"net/http"
	"os"
	"time"

	"github.com/hmz/hmz/internal/config"
	"github.com/hmz/hmz/internal/home"
	"github.com/hmz/hmz/internal/outfile"
)

// Announce records where a server listens, and returns the function that takes
// the record back.
func Announce(s *config.Settings, address string) (withdraw func(), err error) {
	if err = os.MkdirAll(s.Home, 0o700); err == nil {
		err = outfile.Replace(home.ServerFile(s.Home), []byte(address+"\n"))
	}
	return func() {
		if home.Server(s.Home) == address {
			_ = os.Remove(home.ServerFile(s.Home)) // A record that stays is one of a server that has gone.
		}
	}, err
}

// Running is the URL of this data folder's server if that answers, or empty.
func Running(ctx context.Context, s *config.Settings) string {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	address := home.Server(s.Home)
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
