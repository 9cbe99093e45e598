package collector

import (
	"context"
	"net/netip"
	"strings"

	"github.com/hmz/hmz/collector/internal/emit"
)

// A sender is what is known of where telemetry came from, apart from the host that it names.
type sender int

const (
	remoteSender  sender = iota
	localSender          // A process of this machine.
	unknownSender        // It was saved in a file.
)

// senderAt tells a sender by its network address.
func senderAt(address string) sender {
	parsed, err := netip.ParseAddrPort(address)
	if err == nil && parsed.Addr().Unmap().IsLoopback() {
		return localSender
	}
	return remoteSender
}

// isHere reports whether the folders in telemetry that names a host, or none, are this machine's.
func (c *Collector) isHere(from sender, host string) bool {
	if host == "" {
		return from == localSender
	}
	return from != remoteSender && strings.EqualFold(host, c.host)
}

// complete adds to a batch what its parsers cannot know, from the disk and from the store. It fails
// only if the store does.
func (c *Collector) complete(ctx context.Context, batch *emit.Batch, places *emit.Places, from sender) error {
	batch.Locate(places, func(host string) bool { return c.isHere(from, host) })
	return storeFailure(batch.RejoinFormerGroups(func(group string) (emit.FormerGroup, error) {
		return c.formerGroups.find(ctx, c.store, group)
	}))
}
