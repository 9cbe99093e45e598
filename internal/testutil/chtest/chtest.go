//go:build integration

// Package chtest starts ClickHouse on loopback for tests, from what
// scripts/install-clickhouse.sh has installed.
package chtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func tool(t testing.TB, name string) string {
	t.Helper()
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	must(t, err)
	path := filepath.Join(filepath.Dir(string(goMod)), ".tools/clickhouse", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("run scripts/install-clickhouse.sh first: %v", err)
	}
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// freePorts returns different ports that nothing listens on.
func freePorts(t testing.TB, count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// A Server is a process that is killed when its test ends.
type Server struct {
	t       testing.TB
	port    int
	command []string
	kill    func()
}

func start(t testing.TB, port int, command ...string) *Server {
	if os.Geteuid() == 0 {
		// With root's capabilities ClickHouse locks its memory and polls the kernel's taskstats.
		command = append([]string{"setpriv", "--bounding-set=-all", "--inh-caps=-all"}, command...)
	}
	s := &Server{t: t, port: port, command: command}
	s.Start()
	return s
}

// Kill ends the server with SIGKILL.
func (s *Server) Kill() { s.kill() }

// Start starts the server again, with its data and its port, and waits until it listens.
func (s *Server) Start() {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.t.TempDir(), "log"))
	must(s.t, err)
	defer log.Close()
	process := exec.Command(s.command[0], s.command[1:]...)
	process.Stdout = log
	process.Stderr = log
	process.Dir = filepath.Dir(log.Name())
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(s.t, process.Start())
	ended := make(chan struct{})
	go func() {
		_ = process.Wait()
		close(ended)
	}()
	s.kill = func() {
		_ = process.Process.Kill()
		<-ended
	}
	kill := s.kill
	s.t.Cleanup(func() {
		kill()
		if s.t.Failed() {
			output, _ := os.ReadFile(log.Name())
			s.t.Logf("%s ended with:\n%s", s.Address(), output[max(len(output)-4000, 0):])
		}
	})

	deadline := time.After(2 * time.Minute)
	for {
		if connection, err := net.Dial("tcp", s.Address()); err == nil {
			must(s.t, connection.Close())
			return
		}
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		s.t.Fatalf("%v did not start", s.command)
	}
}

// Address is where the server listens.
func (s *Server) Address() string { return fmt.Sprint("127.0.0.1:", s.port) }

var databases atomic.Int64

// Database is a name that no other test has.
func Database() string { return fmt.Sprint("test", databases.Add(1)) }

// Engine starts the current engine, which speaks HTTP.
func Engine(t testing.TB) *Server {
	port := freePorts(t, 1)[0]
	return start(t, port, tool(t, "chdbfront"), tool(t, "libchdb.so"), t.TempDir(), strconv.Itoa(port))
}

// DSN names a new database of the Engine.
func (s *Server) DSN() string { return "http://" + s.Address() + "/" + Database() }
