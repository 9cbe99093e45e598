//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// command runs a program with a scratch home, and nothing else in its environment.
func (b *bench) command(home, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, program, args...)
	cmd.Dir = home
	cmd.Env = []string{"HOME=" + home, "HMZ_HOME=" + dataFolder(home), "TZ=UTC"}
	cmd.Stderr = new(bytes.Buffer)
	return cmd
}

func dataFolder(home string) string { return filepath.Join(home, "data") }

// A usage is what a process used.
type usage struct {
	wall, cpu time.Duration
	peak      int64 // Megabytes resident.
}

// measure runs a command to its end, and decodes the JSON that it prints.
func measure(cmd *exec.Cmd, result any) (usage, error) {
	began := time.Now()
	output, err := cmd.Output()
	wall := time.Since(began)
	if err != nil {
		return usage{}, fmt.Errorf("%s: %w: %s", cmd, err, cmd.Stderr)
	}
	state := cmd.ProcessState
	used := usage{
		wall: wall,
		cpu:  state.UserTime() + state.SystemTime(),
		peak: state.SysUsage().(*syscall.Rusage).Maxrss * 1024 / 1e6,
	}
	return used, json.Unmarshal(output, result)
}

// A server is hmz or a peer, listening on loopback.
type server struct {
	*exec.Cmd
	home, http, grpc string
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// start starts a server, and waits until a path of it answers with a status.
func (b *bench) start(home string, command func(s *server) *exec.Cmd, path string, status int) (*server, error) {
	httpAddress, httpErr := freeAddress()
	grpcAddress, grpcErr := freeAddress()
	if err := errors.Join(httpErr, grpcErr, os.MkdirAll(home, 0o700)); err != nil {
		return nil, err
	}

	s := &server{home: home, http: httpAddress, grpc: grpcAddress}
	s.Cmd = command(s)
	if err := s.Start(); err != nil {
		return nil, err
	}

	deadline := time.Now().Add(5 * time.Minute)
	for time.Now().Before(deadline) && b.ctx.Err() == nil {
		if s.answers(path, status) {
			return s, nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	s.stop()
	return nil, fmt.Errorf("%s did not become ready: %s", s.Path, s.Stderr)
}

func (s *server) answers(path string, status int) bool {
	response, err := http.Get("http://" + s.http + path)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == status
}

func (b *bench) startHmz(home string) (*server, error) {
	return b.start(home, func(s *server) *exec.Cmd {
		return b.command(home, b.hmz, "serve", "--http", s.http, "--grpc", s.grpc)
	}, "/readyz", http.StatusOK)
}

// jaegerConfig keeps spans in memory only, which is its fastest way.
const jaegerConfig = `yaml:{service: {extensions: [jaeger_storage], telemetry: {metrics: {level: none}, logs: {level: warn}},
 pipelines: {traces: {receivers: [otlp], processors: [batch], exporters: [jaeger_storage_exporter]}}},
 extensions: {jaeger_storage: {backends: {main: {memory: {max_traces: 100000}}}}},
 receivers: {otlp: {protocols: {http: {endpoint: %q}, grpc: {endpoint: %q}}}},
 processors: {batch: {}}, exporters: {jaeger_storage_exporter: {trace_storage: main}}}`

func (b *bench) startJaeger(home string) (*server, error) {
	return b.start(home, func(s *server) *exec.Cmd {
		return b.command(home, b.jaeger, "--config", fmt.Sprintf(jaegerConfig, s.http, s.grpc))
	}, "/v1/traces", http.StatusMethodNotAllowed)
}

func (s *server) stop() {
	_ = s.Process.Signal(syscall.SIGTERM)
	_ = s.Wait() // What it stored has been checked.
}

// used is the server's CPU time and peak memory so far.
func (s *server) used() (c usage) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", s.Process.Pid))
	afterName := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))
	for _, field := range afterName[12:14] { // utime and stime; see proc_pid_stat(5).
		ticks, _ := strconv.Atoi(field)
		c.cpu += time.Duration(ticks) * 10 * time.Millisecond
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, _ = fmt.Sscan(peak, &kibibytes) // A process that has ended has none.
	c.peak = kibibytes * 1024 / 1e6
	return c
}

// get decodes a report.
func (s *server) get(path string, result any) error {
	response, err := http.Get("http://" + s.http + "/api/v1/" + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(result)
}

func sizeOf(folder string) (size int64, err error) {
	err = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
