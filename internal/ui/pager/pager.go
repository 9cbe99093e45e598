// Package pager shows long text at a terminal through the user's pager.
package pager

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"

	"golang.org/x/term"
)

// Print writes text to out. At a terminal that it would overflow, it goes through $PAGER or else less.
func Print(out *os.File, text string) error {
	_, height, err := term.GetSize(int(out.Fd()))
	if err == nil && height > 0 && strings.Count(text, "\n") >= height && os.Getenv("TERM") != "dumb" && page(out, text) {
		return nil
	}
	_, err = io.WriteString(out, text)
	return err
}

// commandNotFound is a shell's exit code for a program that is not there.
const commandNotFound = 127

// page reports whether a pager ran.
func page(out io.Writer, text string) bool {
	command, isSet := os.LookupEnv("PAGER")
	if !isSet {
		command = "less"
	}
	words := strings.Fields(command)
	if len(words) == 0 {
		return false
	}
	if isSet && runtime.GOOS != "windows" {
		words = []string{"/bin/sh", "-c", command}
	}
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Stdin = strings.NewReader(text)
	cmd.Stdout = out
	cmd.Stderr = os.Stderr
	// R lets colours through. It comes first, since a user's last option may take a value.
	cmd.Env = append(os.Environ(), "LESS=-R "+cmp.Or(os.Getenv("LESS"), "-FX"))

	// Ctrl-C is the pager's own key, and must not end this process beneath it.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	_ = cmd.Run() // A reader who quits early has lost nothing.
	return cmd.ProcessState != nil && cmd.ProcessState.ExitCode() != commandNotFound
}
