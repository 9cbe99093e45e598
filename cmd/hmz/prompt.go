package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func isAtTerminal() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// awaitInput returns what read does, or nothing if the context ends first.
func awaitInput(ctx context.Context, read func() string) string {
	answered := make(chan string, 1)
	go func() { answered <- read() }()
	select {
	case <-ctx.Done():
		return ""
	case answer := <-answered:
		return answer
	}
}

// confirm asks a question at the terminal. No answer is a no.
func confirm(ctx context.Context, question string) bool {
	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer := awaitInput(ctx, func() string {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		return line
	})
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

const maxTokenBytes = 4096

// readToken asks at a terminal without showing what is typed, and else takes the first line of stdin.
func readToken(ctx context.Context) (string, error) {
	read := func() string {
		decoded := transform.NewReader(io.LimitReader(os.Stdin, maxTokenBytes), unicode.BOMOverride(transform.Nop))
		line, _ := bufio.NewReader(decoded).ReadString('\n') // The line need not end.
		return line
	}
	if stdin := int(os.Stdin.Fd()); isAtTerminal() {
		fmt.Fprint(os.Stderr, "Token: ")
		defer fmt.Fprintln(os.Stderr)
		if state, err := term.GetState(stdin); err == nil {
			defer func() { _ = term.Restore(stdin, state) }() // Ctrl-C leaves the reading behind.
		}
		read = func() string {
			typed, _ := term.ReadPassword(stdin) // No answer is no token.
			return string(typed)
		}
	}
	token := strings.TrimSpace(awaitInput(ctx, read))
	if token == "" {
		return "", errors.New("there is no token on stdin: the server's admin makes one with hmz token create")
	}
	return token, nil
}
