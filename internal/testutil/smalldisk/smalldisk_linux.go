package smalldisk

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// WithOwnMounts runs a test again in a process that has mounts of its own, and reports whether this is that process.
func WithOwnMounts(t *testing.T) bool {
	if os.Getenv(Variable) != "" {
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), Variable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	output, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		t.Fatalf("%v\n%s", err, output)
	}
	if err != nil {
		t.Skipf("this system gives a process no mounts of its own: %v", err)
	}
	return false
}

// New returns a folder that holds so many megabytes. It needs WithOwnMounts.
func New(t *testing.T, megabytes int) string {
	folder := t.TempDir()
	if err := syscall.Mount("none", folder, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(folder, syscall.MNT_DETACH) })
	return folder
}

// Fill leaves so many bytes free on a folder's disk, until free is called.
func Fill(t *testing.T, folder string, room int64) (free func()) {
	var disk syscall.Statfs_t
	filler := filepath.Join(folder, "filler")
	err := syscall.Statfs(folder, &disk)
	if err == nil {
		err = os.WriteFile(filler, make([]byte, int64(disk.Bavail)*int64(disk.Bsize)-room), 0o600) //nolint:unconvert // Its type varies.
	}
	if err != nil {
		t.Fatal(err)
	}
	return func() {
		if err := os.Remove(filler); err != nil {
			t.Fatal(err)
		}
	}
}
