package server

import (
	"context"
	"os"
	"time"

	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/config/datadir"
)

// announceInterval is how soon a server takes the place of one that has ended.
const announceInterval = time.Second

// Announce records the server's address in its data folder, where the commands look for it,
// and keeps it there while the server runs. If another server is there already, that one stays.
func (s *Server) Announce(ctx context.Context) error {
	folder := s.auth.folder
	s.Go(func(ctx context.Context) {
		tick := time.Tick(announceInterval)
		for ctx.Err() == nil {
			select {
			case <-tick:
				_ = recordAddress(ctx, folder, s.URL) // It is tried again.
			case <-ctx.Done():
			}
		}
		if datadir.Server(folder) == s.URL {
			_ = os.Remove(datadir.ServerFile(folder)) // Clients see through a record that stays.
		}
	})
	return recordAddress(ctx, folder, s.URL)
}

func recordAddress(ctx context.Context, folder, address string) error {
	if datadir.Server(folder) == address || datadir.Running(ctx, folder) != "" || ctx.Err() != nil {
		return nil
	}
	return atomicfile.Replace(datadir.ServerFile(folder), []byte(address+"\n"))
}
