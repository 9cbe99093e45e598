package peer

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
)

func TestAConnectionIsKnownOnlyWhileItsProcessHoldsIt(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Logf("cannot listen at %s: %v", address, err)
			continue
		}
		defer listener.Close()
		client, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		local := client.RemoteAddr()
		remote := client.LocalAddr()
		open := Of(local, remote)
		client.Close()
		neverConnected := &net.TCPAddr{IP: local.(*net.TCPAddr).IP, Port: 1}
		got := []Account{open, Of(local, remote), Of(neverConnected, listener.Addr())}
		if want := []Account{Own, Unknown, Unknown}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", address, got, want)
		}
	}
}

func TestAnotherAccountsConnectionIsTold(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can start a process of another account")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()

	client := exec.Command("bash", "-c", fmt.Sprint("read -r </dev/tcp/127.0.0.1/", listener.Addr().(*net.TCPAddr).Port))
	client.Dir = "/"
	client.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}

	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	if got := Of(conn.LocalAddr(), conn.RemoteAddr()); got != Other {
		t.Errorf("got %v", got)
	}
	conn.Close()
	_ = client.Wait() // It finds no line to read.
}
