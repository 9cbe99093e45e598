//go:build !linux

package peer

import "net"

func userOf(_, _ *net.TCPAddr) (user int, known bool) { return 0, false }
