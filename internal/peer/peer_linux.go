package peer

import (
	"encoding/binary"
	"net"

	"golang.org/x/sys/unix"
)

// These are the structures of sock_diag(7). Ports and addresses are in network order.
type (
	socketID struct {
		SourcePort, DestinationPort [2]byte
		Source, Destination         [16]byte
		Interface                   uint32
		Cookie                      [2]uint32
	}
	request struct {
		Header                 unix.NlMsghdr
		Family, Protocol, _, _ uint8
		States                 uint32
		ID                     socketID
	}
	reply struct {
		Header                               unix.NlMsghdr
		Family, State, _, _                  uint8
		ID                                   socketID
		Expires, Unread, Unsent, User, Inode uint32
	}
)

// userOf asks the kernel who holds the socket that connects one address to another.
func userOf(from, to *net.TCPAddr) (user int, known bool) {
	const all = ^uint32(0)
	query := request{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: all}
	query.Header = unix.NlMsghdr{
		Len:   uint32(binary.Size(query)),
		Type:  unix.SOCK_DIAG_BY_FAMILY,
		Flags: unix.NLM_F_REQUEST,
	}
	query.ID.Cookie = [2]uint32{all, all}
	binary.BigEndian.PutUint16(query.ID.SourcePort[:], uint16(from.Port))
	binary.BigEndian.PutUint16(query.ID.DestinationPort[:], uint16(to.Port))
	source := from.IP
	destination := to.IP
	if source.To4() != nil {
		query.Family = unix.AF_INET
		source = source.To4()
		destination = destination.To4()
	}

	copy(query.ID.Source[:], source)
	copy(query.ID.Destination[:], destination)
	found, err := exchange(&query)
	if err != nil || found.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
		return 0, false
	}

	// A socket that was closed has no inode, and may show as root's. With no such
	// socket, the kernel answers with one that listens on the port.
	if found.Inode == 0 || found.ID.DestinationPort != query.ID.DestinationPort {
		return 0, false
	}
	return int(found.User), true
}

func exchange(query *request) (found reply, err error) {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return found, err
	}
	defer unix.Close(socket)
	message, _ := binary.Append(nil, binary.NativeEndian, query) // Its size is fixed.
	if err := unix.Sendto(socket, message, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return found, err
	}
	answer := make([]byte, 1024)
	size, _, err := unix.Recvfrom(socket, answer, unix.MSG_DONTWAIT) // The kernel has answered by now.
	if err == nil {
		_, err = binary.Decode(answer[:size], binary.NativeEndian, &found)
	}
	return found, err
}
