package collector

import (
	"cmp"
	"context"
	"net"
	"net/http"

	"github.com/hmz/hmz/internal/access"
)

// ServerHeader names the server that a request from this machine is meant for in the end.
const ServerHeader = "X-Hmz-Server"

// An origin is whom some reports are from.
type origin struct {
	sender  sender
	user    string // Whose token they came with.
	server  string // See storage.Source.For.
	account string // Whose share of the memory they count against. Empty for this machine's own.
}

// ownOrigin is that of what this process reports.
func (c *Collector) ownOrigin() origin {
	own := origin{sender: localSender}
	if c.server != nil {
		own.server = c.server()
	}
	return own
}

// originAt is the origin of a request from an address. A proxy on this machine speaks for others.
func (c *Collector) originAt(ctx context.Context, address string, header func(name string) string) origin {
	from := c.ownOrigin()
	from.sender = senderAt(address)
	from.user = access.Of(ctx).User
	switch {
	case from.user != "":
		from = origin{sender: remoteSender, user: from.user, account: from.user}
	case header("X-Forwarded-For") != "" || header("Forwarded") != "":
		from.sender = remoteSender
	case from.sender == remoteSender:
		from.account, _, _ = net.SplitHostPort(address)
	default:
		from.server = cmp.Or(header(ServerHeader), from.server)
	}
	return from
}

func (c *Collector) originOf(r *http.Request) origin {
	return c.originAt(r.Context(), r.RemoteAddr, r.Header.Get)
}
