package app

import (
	"context"
	"os"
	"time"

	"github.com/hmz/hmz/internal/atomicfile"
	"github.com/hmz/hmz/internal/config/datadir"
)

// announceEvery is how soon a server takes the place of one that has ended.
const announceEvery = time.Second

// Announce records where a server listens, unless another of its data folder is
// there already: the commands go on finding the first.
func Announce(ctx context.Context, folder, address string) error {
	if datadir.Server(folder) == address || datadir.Running(ctx, folder) != "" || ctx.Err() != nil {
		return nil
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return atomicfile.Replace(datadir.ServerFile(folder), []byte(address+"\n"))
}

// KeepAnnounced repeats Announce until the context ends, and then takes the record back.
func KeepAnnounced(ctx context.Context, folder, address string) {
	for tick := time.Tick(announceEvery); ; {
		select {
		case <-tick:
			_ = Announce(ctx, folder, address) // It is tried again.
		case <-ctx.Done():
			if datadir.Server(folder) == address {
				_ = os.Remove(datadir.ServerFile(folder)) // A record that stays is one of a server that has gone.
			}
			return
		}
	}
}
