package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEachCommandHasAShortLineAndExamplesWithItsOwnFlags(t *testing.T) {
	root, _ := newRoot()
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Hidden {
			return
		}
		if width := len("  statusline  " + cmd.Short); width > 80 || cmd.Example == "" {
			t.Errorf("%s has a line of %d columns, and the example %q", cmd.CommandPath(), width, cmd.Example)
		}
		for _, word := range regexp.MustCompile(`(?m)^  hmz `+cmd.Name()+` .*`).FindAllString(cmd.Example, -1) {
			own, _, _ := strings.Cut(word, " -- ")
			for _, flag := range regexp.MustCompile(` --([a-z-]+)`).FindAllStringSubmatch(own, -1) {
				if cmd.Flag(flag[1]) == nil && !cmd.HasSubCommands() {
					t.Errorf("%s has no flag --%s", cmd.CommandPath(), flag[1])
				}
			}
		}
		for _, sub := range cmd.Commands() {
			check(sub)
		}
	}
	check(root)
}
