// Package peer tells whose process is at the other end of a TCP connection on this machine.
package peer

import (
	"net"
	"os"
	"sync"
)

// An Account says which user holds the other end of a connection.
type Account uint8

// The accounts.
const (
	Unknown Account = iota // Another machine's, one that has closed, or any on a system that cannot say.
	Own                    // This process's user, or root.
	Other
)

// Of looks up a connection that this process has accepted.
func Of(local, remote net.Addr) Account {
	ours, isTCP := local.(*net.TCPAddr)
	theirs, alsoTCP := remote.(*net.TCPAddr)
	if !isTCP || !alsoTCP || !theirs.IP.IsLoopback() {
		return Unknown
	}
	user, known := userOf(theirs, ours)
	switch {
	case !known:
		return Unknown
	case user == 0 || user == os.Geteuid():
		return Own
	}
	return Other
}

// CanTell reports whether this system says whose a connection is. It tries one of its own.
var CanTell = sync.OnceValue(func() bool {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return false
	}
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return false
	}
	defer conn.Close()
	return Of(conn.RemoteAddr(), conn.LocalAddr()) == Own
})

// IsLoopback reports whether a host, as a URL names it, is this machine's loopback. It looks up no name.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
