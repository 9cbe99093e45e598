package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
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
